#include "schema/source.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "schema/protobuf.h"

namespace weir::schema {
namespace {

constexpr size_t kMaxReferencedFiles = 1000;

// Both are JSON, and {"type": "string"} is valid as either.
bool LooksLikeAvro(const Json& json) {
  if (json.is_string() || json.is_array()) return true;
  if (json.Find("$schema") != nullptr || json.Find("properties") != nullptr) return false;
  const std::string& type = json["type"].text();
  if (type == "array") return json["items"].is_string() || LooksLikeAvro(json["items"]);
  static constexpr std::array kAvroOnly = {"record", "error", "enum",  "fixed",  "map",
                                           "int",    "long",  "float", "double", "bytes"};
  return std::ranges::count(kAvroOnly, type) > 0 || json.Find("logicalType") != nullptr;
}

Language GuessLanguage(const std::string& path, const std::string& text) {
  const std::string name = ToLower(path);
  if (name.ends_with(".avsc")) return Language::kAvro;
  for (const char* ending : {".proto", ".desc", ".binpb", ".pb", ".protoset"}) {
    if (name.ends_with(ending)) return Language::kProtobuf;
  }
  if (!name.ends_with(".json") && Trim(text).find_first_of("{[\"") != 0) return Language::kProtobuf;
  try {
    return LooksLikeAvro(Json::Parse(text)) ? Language::kAvro : Language::kJsonSchema;
  } catch (const Error& error) {
    Fail(ErrorCode::kInvalid, "{} is not valid JSON: {}", path, error.what());
  }
}

void CollectRefFiles(const Json& json, std::vector<std::string>& found) {
  const std::string& target = json["$ref"].text();
  if (std::string file = target.substr(0, target.find('#')); !file.empty()) found.push_back(std::move(file));
  for (const Json& item : json.items()) CollectRefFiles(item, found);
  for (const auto& member : json.members()) CollectRefFiles(member.value, found);
}

std::vector<std::string> NamedFiles(Language language, const std::string& text) {
  if (language == Language::kProtobuf) return ProtoImports(text);
  std::vector<std::string> found;
  try {
    if (language == Language::kJsonSchema) CollectRefFiles(Json::Parse(text), found);
  } catch (const Error&) {
    return {};  // Parsing the schema reports it.
  }
  return found;
}

}  // namespace

std::string_view Name(Language language) {
  return std::array{"avro", "protobuf", "json-schema"}.at(static_cast<size_t>(language));
}

std::string_view Title(Language language) {
  return std::array{"Avro", "Protobuf", "JSON Schema"}.at(static_cast<size_t>(language));
}

std::optional<Language> ParseLanguage(std::string_view name) {
  const std::string lower = ToLower(name);
  for (const Language language : {Language::kAvro, Language::kProtobuf, Language::kJsonSchema}) {
    if (lower == Name(language)) return language;
  }
  return lower == "json" ? std::optional(Language::kJsonSchema) : std::nullopt;
}

std::string ReferencedName(Language language, const std::string& from, const std::string& name) {
  const size_t slash = from.rfind('/');
  if (language != Language::kJsonSchema || slash == std::string::npos ||
      name.find(':') != std::string::npos || name.starts_with('/')) {
    return name;
  }
  std::vector<std::string> parts = Split(from.substr(0, slash), '/');
  for (std::string& part : Split(name, '/')) {
    if (part == ".." && !parts.empty() && parts.back() != ".." && parts.back() != ".") {
      parts.pop_back();
    } else if (part != ".") {
      parts.push_back(std::move(part));
    }
  }
  return Join(parts, "/");
}

Source ReadSource(FileSystem& files, const std::string& path, std::optional<Language> language,
                  const std::vector<std::string>& include_folders) {
  Source source{.name = path, .text = ReadFile(files, path)};
  if (Trim(source.text).empty()) Fail(ErrorCode::kInvalid, "{} is empty", path);
  source.language = language ? *language : GuessLanguage(path, source.text);

  std::vector<std::string> folders = {DirectoryName(path)};
  folders.insert(folders.end(), include_folders.begin(), include_folders.end());
  std::vector<std::string> wanted = NamedFiles(source.language, source.text);
  std::set<std::string> seen;
  while (!wanted.empty() && seen.size() < kMaxReferencedFiles) {
    const std::string name = std::move(wanted.back());
    wanted.pop_back();
    if (!seen.insert(name).second) continue;
    const auto folder = std::ranges::find_if(folders, [&](const std::string& candidate) {
      const auto info = files.Stat(JoinPath(candidate, name));
      return info && !info->is_directory && info->size > 0;
    });
    if (folder == folders.end()) continue;  // It may be built in. If not, parsing names it.
    std::string text = ReadFile(files, JoinPath(*folder, name));
    for (const std::string& next : NamedFiles(source.language, text)) {
      wanted.push_back(ReferencedName(source.language, name, next));
    }
    source.references.insert(source.references.begin(), {name, std::move(text)});
  }
  return source;
}

}  // namespace weir::schema
