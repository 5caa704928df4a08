#include "schema/registry.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "net/http_client.h"

namespace weir::schema {
namespace {

constexpr int kCacheFormat = 1;
constexpr int kMaxReferenceDepth = 32;
constexpr size_t kMaxReferences = 1000;

std::optional<Json> ParseIfJson(std::string_view text) {
  try {
    return Json::Parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

[[noreturn]] void OddReply(std::string_view about) {
  Fail(ErrorCode::kUnavailable, "the answer about {} is not a schema registry's; check the registry's URL",
       about);
}

int64_t ReplyNumber(const Json& number, std::string_view about) {
  const auto parsed = ParseInt(number.text());
  if (!parsed) OddReply(about);
  return *parsed;
}

std::string VersionPath(const std::string& subject, int64_t version) {
  return fmt::format("/subjects/{}/versions/{}", net::PercentEncode(subject),
                     version == Registry::kLatest ? "latest" : std::to_string(version));
}

Json CacheEntry(const Source& source) {
  Json references = Json::Array();
  for (const auto& [name, text] : source.references)
    references.Push(Json::Object({{"name", name}, {"text", text}}));
  return Json::Object({{"format", kCacheFormat},
                       {"language", Name(source.language)},
                       {"text", source.text},
                       {"references", references}});
}

// Nothing if the file is missing or damaged: the registry still has the schema.
std::optional<Source> ReadCacheEntry(FileSystem& files, const std::string& path, const std::string& name) {
  const auto entry = files.Stat(path) ? ParseIfJson(ReadFile(files, path)) : std::nullopt;
  if (!entry) return std::nullopt;
  if (ParseInt((*entry)["format"].text()) > kCacheFormat) {
    Fail(ErrorCode::kCorrupt, "{} was written by a newer Weir; upgrade, or remove it to fetch it again",
         path);
  }
  const auto language = ParseLanguage((*entry)["language"].text());
  if (!language || !(*entry)["text"].is_string()) return std::nullopt;
  Source source{.language = *language, .name = name, .text = (*entry)["text"].text()};
  for (const Json& item : (*entry)["references"].items()) {
    source.references.push_back({item["name"].text(), item["text"].text()});
  }
  return source;
}

// As in ":.eu:". Empty for the default one.
std::string ContextOf(std::string_view subject) {
  const size_t end = subject.starts_with(":.") ? subject.find(':', 1) : std::string_view::npos;
  return end == std::string_view::npos || end == 2 ? "" : std::string(subject.substr(0, end + 1));
}

// OAuth 2.0's grant for client credentials.
std::shared_ptr<net::Login> ParseOauth(const Setting& oauth, Duration timeout) {
  oauth.AllowKeys({"url", "client_id", "client_secret", "scope", "ca_file"});
  const std::string pair = net::PercentEncode(oauth.Require("client_id").AsString()) + ":" +
                           net::PercentEncode(oauth.Require("client_secret").AsString());
  net::HttpRequest request = net::ParseEndpoint(oauth.Require("url"), oauth, timeout)
                                 .Request("POST", {{"Authorization", "Basic " + ToBase64(pair)},
                                                   {"Content-Type", "application/x-www-form-urlencoded"}});
  request.body = "grant_type=client_credentials";
  if (oauth["scope"]) request.body += "&scope=" + net::PercentEncode(oauth["scope"].AsString());
  return std::make_shared<net::Login>(std::move(request));
}

}  // namespace

std::optional<RegistryOptions> ParseRegistryOptions(const Setting& registry) {
  if (!registry) return std::nullopt;
  const Setting map = registry.is_map() ? registry : Setting();
  map.AllowKeys({"url", "user", "password", "token", "oauth", "headers", "ca_file", "timeout"});
  RegistryOptions options;
  options.server = net::ParseEndpoint(map ? map.Require("url") : registry, map, options.server.timeout);
  if (map["oauth"]) {
    if (map["user"] || map["token"]) map["oauth"].Refuse("takes the place of `user` and `token`");
    options.oauth = ParseOauth(map["oauth"], options.server.timeout);
  }
  net::AddAuthorization(map, options.server);
  return options;
}

Registry::Registry(RegistryOptions options, FileSystem& files, const std::string& cache_folder)
    : options_(std::move(options)), context_(ContextOf(options_.subject)), files_(files) {
  std::string& url = options_.server.url;
  while (url.ends_with('/')) url.pop_back();
  if (!cache_folder.empty()) cache_folder_ = JoinPath(cache_folder, Sha256Hex(url + context_).substr(0, 16));
}

std::optional<Json> Registry::Get(const std::string& path) const {
  net::HttpRequest request = options_.server.Request(
      "GET", {{"Accept", "application/vnd.schemaregistry.v1+json, application/json"}});
  request.url += path;
  net::HttpResponse response;
  try {
    response = options_.oauth ? options_.oauth->Send(request) : net::Send(request);
  } catch (const Error& error) {
    Fail(ErrorCode::kUnavailable, "the schema registry did not answer: {}", error.what());
  }

  std::optional<Json> body = ParseIfJson(response.body);
  if (response.ok() && !body) OddReply(path);
  if (response.ok()) return body;
  const Json reply = body.value_or(Json());
  const int64_t code = ParseInt(reply["error_code"].text()).value_or(0);
  if (response.status == 404 && code / 100 == 404) return std::nullopt;
  std::string hint = Shorten(reply["message"].text(), 200);
  if (response.status == 401 || response.status == 403) hint = "check the registry's user, password or token";
  if (response.status == 404) hint = "check the registry's URL";
  Fail(ErrorCode::kUnavailable, "the schema registry answered {} with HTTP {}{}{}", path, response.status,
       hint.empty() ? "" : ": ", hint);
}

// A reference is in the context of the schema that has it.
void Registry::AddReferences(const Json& reply, std::string context, int depth,
                             std::vector<std::string>& seen, Source& source) const {
  if (reply["subject"].text().starts_with(":.")) context = ContextOf(reply["subject"].text());
  for (const Json& reference : reply["references"].items()) {
    const std::string& name = reference["name"].text();
    std::string subject = reference["subject"].text();
    if (!subject.starts_with(":.")) subject.insert(0, context);
    if (std::ranges::count(seen, name) > 0) continue;
    seen.push_back(name);
    if (depth >= kMaxReferenceDepth || seen.size() > kMaxReferences) {
      Fail(ErrorCode::kInvalid, "{} has more than {} references, or they nest deeper than {}", source.name,
           kMaxReferences, kMaxReferenceDepth);
    }
    const int64_t version = ReplyNumber(reference["version"], source.name);
    const auto target = Get(VersionPath(subject, version) + "?deleted=true");
    if (!target) {
      Fail(ErrorCode::kInvalid, "{} refers to version {} of {}, which the registry does not have",
           source.name, version, subject);
    }
    if (!(*target)["schema"].is_string()) OddReply(subject);
    AddReferences(*target, context, depth + 1, seen, source);
    source.references.push_back({name, (*target)["schema"].text()});
  }
}

Source Registry::Resolve(const Json& reply, std::string name) const {
  if (!reply["schema"].is_string()) OddReply(name);
  const Json& type = reply["schemaType"];
  const auto language = type.is_null() ? Language::kAvro : ParseLanguage(type.text());
  if (!language) Fail(ErrorCode::kInvalid, "{} is of type {}, which Weir does not read", name, type.Dump());
  Source source{.language = *language, .name = std::move(name), .text = reply["schema"].text()};
  std::vector<std::string> seen;
  AddReferences(reply, context_, 0, seen, source);
  return source;
}

std::shared_ptr<const Source> Registry::Cached(const std::string& key, const std::string& path,
                                               std::string name) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = cache_.find(key); found != cache_.end()) return found->second;
  }
  const std::string file = cache_folder_.empty() ? "" : JoinPath(cache_folder_, key + ".json");
  std::optional<Source> source = file.empty() ? std::nullopt : ReadCacheEntry(files_, file, name);
  const bool fetched = !source;
  if (fetched) {
    const auto reply = Get(path);
    if (!reply) return nullptr;
    source = Resolve(*reply, std::move(name));
  }
  const std::lock_guard lock(mutex_);
  if (fetched && !file.empty()) {
    MakeDirectories(files_, cache_folder_);
    WriteFile(files_, file, CacheEntry(*source).Dump());
  }
  return cache_.try_emplace(key, std::make_shared<const Source>(std::move(*source))).first->second;
}

std::shared_ptr<const Source> Registry::ById(uint32_t id) {
  if (id > INT32_MAX) return nullptr;  // No registry gives these out, and asking gets a server error.
  const std::string path = fmt::format("/schemas/ids/{}", id);
  const std::string name = fmt::format("schema id {}", id);
  if (!options_.subject.empty()) {
    // Confluent's looks for the subject in every context.
    const std::string key = fmt::format("{}-{:.16}", id, Sha256Hex(options_.subject));
    auto found = Cached(key, path + "?subject=" + net::PercentEncode(options_.subject), name);
    if (found || !context_.empty()) return found;
  }
  // A serializer may name subjects after records, and not after the topic.
  return Cached(std::to_string(id), path, name);
}

std::shared_ptr<const Source> Registry::ByGuid(std::string_view sixteen_bytes) {
  WEIR_CHECK(sixteen_bytes.size() == 16);
  std::string guid = ToHex(sixteen_bytes);
  for (const size_t at : {20, 16, 12, 8}) guid.insert(at, "-");
  return Cached(guid, "/schemas/guids/" + guid, "schema " + guid);
}

std::optional<Registry::Version> Registry::BySubject(const std::string& subject, int64_t version) const {
  const auto reply = Get(VersionPath(subject, version));
  if (!reply) return std::nullopt;
  const int64_t found = ReplyNumber((*reply)["version"], subject);
  return Version{.version = found,
                 .id = static_cast<uint32_t>(ReplyNumber((*reply)["id"], subject)),
                 .source = Resolve(*reply, fmt::format("{} version {}", subject, found))};
}

std::vector<int64_t> Registry::Versions(const std::string& subject) const {
  const auto reply = Get(fmt::format("/subjects/{}/versions", net::PercentEncode(subject)));
  if (!reply) return {};
  if (!reply->is_array()) OddReply(subject);
  std::vector<int64_t> versions;
  for (const Json& version : reply->items()) versions.push_back(ReplyNumber(version, subject));
  std::ranges::sort(versions);
  return versions;
}

std::string Registry::Level(const std::string& subject) const {
  auto reply = Get(fmt::format("/config/{}?defaultToGlobal=true", net::PercentEncode(subject)));
  if (!reply || reply->Find("compatibilityLevel") == nullptr) reply = Get("/config");
  if (!reply || !(*reply)["compatibilityLevel"].is_string()) OddReply("its compatibility level");
  return (*reply)["compatibilityLevel"].text();
}

}  // namespace weir::schema
