#include "service/schemas/compat_sources.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"

namespace weir::service {
namespace {

bool IsSchemaFolder(FileSystem& files, const std::string& path) {
  const auto info = files.Stat(path);
  if (!info) Fail(ErrorCode::kNotFound, "there is no file {}", path);
  return info->is_directory;
}

void ListSchemaFiles(FileSystem& files, const std::string& root, const std::string& below,
                     std::vector<std::string>& found) {
  constexpr size_t kMaxFolderDepth = 32;  // A link may lead in a circle.
  for (const std::string& name : files.List(JoinPath(root, below))) {
    const std::string path = below.empty() ? name : JoinPath(below, name);
    if (name.ends_with(".avsc") || name.ends_with(".proto") || name.ends_with(".json")) {
      found.push_back(path);
    } else if (const auto info = files.Stat(JoinPath(root, path));
               info && info->is_directory && !name.starts_with('.')) {
      if (Split(path, '/').size() < kMaxFolderDepth) ListSchemaFiles(files, root, path, found);
    }
  }
}

void GatherFolders(const CompatRequest& request, FileSystem& files, CompatSources& sources) {
  std::vector<std::string> names;
  ListSchemaFiles(files, request.paths.back(), "", names);
  for (const std::string& name : names) {
    std::vector<schema::Source> lineup;
    for (const std::string& folder : request.paths) {
      std::vector<std::string> includes = {folder};
      includes.insert(includes.end(), request.include_folders.begin(), request.include_folders.end());
      if (files.Stat(JoinPath(folder, name)))
        lineup.push_back(ReadSource(files, JoinPath(folder, name), request.language, includes));
    }
    if (lineup.size() == 1) {
      sources.notes.push_back(
          fmt::format("{} is new, so there is nothing to compare it with.", lineup[0].name));
    } else {
      sources.lineups.push_back(std::move(lineup));
    }
  }
  const std::string& previous = request.paths[request.paths.size() - 2];
  std::vector<std::string> old_names;
  ListSchemaFiles(files, previous, "", old_names);
  for (const std::string& name : old_names) {
    if (!files.Stat(JoinPath(request.paths.back(), name))) {
      sources.notes.push_back(fmt::format("{} is gone from {}, and was not compared.",
                                          JoinPath(previous, name), request.paths.back()));
    }
  }
  if (sources.lineups.empty()) {
    Fail(ErrorCode::kInvalid, "no .avsc, .proto or .json file of {} has a namesake in {}",
         request.paths.back(), previous);
  }
}

std::vector<schema::Source> GatherSubject(const CompatRequest& request, FileSystem& files,
                                          CompatSources& sources) {
  if (!request.registry)
    Fail(ErrorCode::kInvalid, "--subject needs a registry: give --registry URL, or `registry:` in weir.yaml");
  const schema::Registry registry(*request.registry, files, "");
  std::vector<int64_t> versions = registry.Versions(request.subject);
  // A registry calls anything compatible with a subject that it doesn't have, so a slip would pass.
  if (versions.empty()) Fail(ErrorCode::kNotFound, "the registry has no subject {}", request.subject);
  if (request.paths.empty() && versions.size() == 1) {
    Fail(ErrorCode::kInvalid, "{} has one version; give the file of the new schema to compare with it",
         request.subject);
  }
  const schema::Mode level = schema::ParseMode(registry.Level(request.subject));
  sources.subject_unchecked = !level.backward && !level.forward;
  if (!request.mode) {
    sources.mode = level;
    sources.notes.push_back(
        fmt::format("{} is the level of {} in the registry.", Name(level), request.subject));
  }
  const size_t needed = request.paths.empty() ? 2 : 1;
  if (!sources.mode.transitive)
    versions.erase(versions.begin(), versions.end() - static_cast<int64_t>(needed));
  std::vector<schema::Source> lineup;
  for (const int64_t number : versions) {
    auto version = registry.BySubject(request.subject, number);
    if (!version)
      Fail(ErrorCode::kUnavailable, "version {} of {} was deleted just now; try again", number,
           request.subject);
    lineup.push_back(std::move(version->source));
  }
  return lineup;
}

// The configured credentials go only to the configured registry.
std::optional<schema::RegistryOptions> ChooseRegistry(const std::string& url, FileSystem& files,
                                                      const std::string& config_path) {
  std::optional<schema::RegistryOptions> configured;
  const Setting::Environment environment = ProcessEnvironment();
  if (files.Stat(config_path)) {
    configured = schema::ParseRegistryOptions(
        Setting::Parse(ReadFile(files, config_path), config_path, environment)["registry"]);
  }
  if (url.empty() || (configured && configured->server.url == url)) return configured;
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    Fail(ErrorCode::kInvalid, "--registry must start with http:// or https://");
  schema::RegistryOptions given;
  given.server.url = url;
  if (const std::string user = environment("WEIR_REGISTRY_USER").value_or(""); !user.empty()) {
    given.server.headers = {
        {"Authorization",
         "Basic " + ToBase64(user + ":" + environment("WEIR_REGISTRY_PASSWORD").value_or(""))}};
  } else if (const std::string token = environment("WEIR_REGISTRY_TOKEN").value_or(""); !token.empty()) {
    given.server.headers = {{"Authorization", "Bearer " + token}};
  }
  return given;
}

}  // namespace

std::optional<schema::Language> LanguageArgument(const Json& type) {
  const auto language = schema::ParseLanguage(type.text());
  if (!language && !type.is_null())
    Fail(ErrorCode::kInvalid, "the type is avro, protobuf or json-schema, not \"{}\"", type.text());
  return language;
}

CompatRequest ReadCompatRequest(const Json& arguments, FileSystem& files, const std::string& config_path) {
  CompatRequest request{.paths = arguments["schema"].AsStrings(),
                        .subject = arguments["subject"].text(),
                        .language = LanguageArgument(arguments["type"]),
                        .include_folders = arguments["include"].AsStrings(),
                        .message = arguments["message"].text()};
  if (!arguments["mode"].is_null()) request.mode = schema::ParseMode(arguments["mode"].text());
  const std::string& url = arguments["registry"].text();
  if (request.subject.empty() && !url.empty()) Fail(ErrorCode::kInvalid, "--registry needs --subject");
  if (!request.subject.empty()) request.registry = ChooseRegistry(url, files, config_path);
  return request;
}

CompatSources GatherSources(const CompatRequest& request, FileSystem& files) {
  CompatSources sources{.mode = request.mode.value_or(schema::Mode())};
  if (request.subject.empty() && request.paths.size() < 2) {
    Fail(ErrorCode::kInvalid, "give the old schema and then the new one, or the new one and --subject");
  }
  const size_t folders = std::ranges::count_if(
      request.paths, [&](const std::string& path) { return IsSchemaFolder(files, path); });
  if (folders > 0 && (folders < request.paths.size() || !request.subject.empty())) {
    Fail(ErrorCode::kInvalid, "a folder can be compared only with other folders");
  }
  if (folders > 0) {
    GatherFolders(request, files, sources);
    return sources;
  }

  std::vector<schema::Source> lineup;
  if (!request.subject.empty()) lineup = GatherSubject(request, files, sources);
  const std::optional<schema::Source> registered =
      lineup.empty() ? std::nullopt : std::optional(lineup.back());
  for (const std::string& path : request.paths) {
    const bool ambiguous = registered && path.ends_with(".json") && !request.language;
    lineup.push_back(ReadSource(files, path, ambiguous ? registered->language : request.language,
                                request.include_folders));
    if (registered) BorrowReferences(*registered, lineup.back());
  }
  if (!sources.mode.transitive && lineup.size() > 2 && (sources.mode.backward || sources.mode.forward)) {
    sources.notes.push_back(
        fmt::format("{0} looks only at the latest old schema; {0}_TRANSITIVE looks at all {1}.",
                    Name(sources.mode), lineup.size() - 1));
  }
  sources.lineups.push_back(std::move(lineup));
  return sources;
}

}  // namespace weir::service
