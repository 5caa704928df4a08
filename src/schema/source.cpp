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

void CollectRefFiles(const Json& json, std::vector<std::string>& found) {
  const std::string& target = json["$ref"].text();
  if (std::string file = target.substr(0, target.find('#')); !file.empty()) found.push_back(std::move(file));
  for (const Json& item : json.items()) CollectRefFiles(item, found);
  for (const auto& member : json.members()) CollectRefFiles(member.value, found);
}

// Adds the names that an Avro schema uses and has not defined by then, primitive ones among them.
void CollectAvroNames(const Json& type, std::set<std::string>& defined, std::vector<std::string>& found) {
  const auto short_name = [](const std::string& name) { return name.substr(name.rfind('.') + 1); };
  if (type.is_string() && !defined.contains(short_name(type.text()))) found.push_back(type.text());
  for (const Json& branch : type.items()) CollectAvroNames(branch, defined, found);
  if (!type.is_object()) return;
  defined.insert(short_name(type["name"].text()));
  for (const char* key : {"type", "items", "values"}) CollectAvroNames(type[key], defined, found);
  for (const Json& field : type["fields"].items()) CollectAvroNames(field["type"], defined, found);
}

std::vector<std::string> NamesUsed(Language language, const std::string& text) {
  if (language == Language::kProtobuf) return ProtoImports(text);
  std::vector<std::string> found;
  std::set<std::string> defined = {"null",   "boolean", "int",   "long", "float", "double", "bytes",
                                   "string", "record",  "error", "enum", "fixed", "array",  "map"};
  try {
    if (language == Language::kJsonSchema) CollectRefFiles(Json::Parse(text), found);
    if (language == Language::kAvro) CollectAvroNames(Json::Parse(text), defined, found);
  } catch (const Error&) {
    return {};  // Parsing the schema reports it.
  }
  return found;
}

class ReferenceFinder {
 public:
  ReferenceFinder(FileSystem& files, std::vector<std::string> folders, Source& source)
      : files_(files), folders_(std::move(folders)), source_(source) {}

  void AddFor(const std::string& from, const std::string& text) {
    for (const std::string& used : NamesUsed(source_.language, text)) {
      const std::string name = ReferencedName(source_.language, from, used);
      if (seen_.size() >= kMaxReferencedFiles || !seen_.insert(name).second) continue;
      const std::string path = Locate(name);
      if (path.empty()) continue;  // It may be built in. If not, parsing names it.
      std::string found = ReadFile(files_, path);
      AddFor(name, found);
      source_.references.push_back({name, std::move(found)});
    }
  }

 private:
  std::string Locate(const std::string& name) {
    std::vector<std::string> file_names = {name};
    if (source_.language == Language::kAvro)
      file_names = {name + ".avsc", name.substr(name.rfind('.') + 1) + ".avsc"};
    for (const std::string& folder : folders_) {
      for (const std::string& file_name : file_names) {
        const auto info = files_.Stat(JoinPath(folder, file_name));
        if (info && !info->is_directory && info->size > 0) return JoinPath(folder, file_name);
      }
    }
    return {};
  }

  FileSystem& files_;
  std::vector<std::string> folders_;
  Source& source_;
  std::set<std::string> seen_;
};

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

Language GuessLanguage(const std::string& file_name, const std::string& text) {
  const std::string name = ToLower(file_name);
  if (name.ends_with(".avsc")) return Language::kAvro;
  for (const char* ending : {".proto", ".desc", ".binpb", ".pb", ".protoset"}) {
    if (name.ends_with(ending)) return Language::kProtobuf;
  }
  if (!name.ends_with(".json") && Trim(text).find_first_of("{[\"") != 0) return Language::kProtobuf;
  try {
    return LooksLikeAvro(Json::Parse(text)) ? Language::kAvro : Language::kJsonSchema;
  } catch (const Error& error) {
    Fail(ErrorCode::kInvalid, "{} is not valid JSON: {}", file_name, error.what());
  }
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
  ReferenceFinder(files, std::move(folders), source).AddFor("", source.text);
  return source;
}

void BorrowReferences(const Source& lender, Source& source) {
  const std::vector<std::string> used = NamesUsed(source.language, source.text);
  // An Avro schema that defines everything itself would then define it twice.
  if (source.language == Language::kAvro && (used.empty() || !source.references.empty())) return;
  for (const Reference& reference : lender.references) {
    if (std::ranges::count(source.references, reference.name, &Reference::name) == 0)
      source.references.push_back(reference);
  }
}

}  // namespace weir::schema
