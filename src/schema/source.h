#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file_system.h"

namespace weir::schema {

enum class Language { kAvro, kProtobuf, kJsonSchema };

std::string_view Name(Language language);   // "avro", "protobuf", "json-schema"
std::string_view Title(Language language);  // "Avro", "Protobuf", "JSON Schema"
std::optional<Language> ParseLanguage(std::string_view name);

// A schema that another one depends on, under the type name, import path or `$ref` that it goes by.
struct Reference {
  std::string name;
  std::string text;
};

// A schema as written, with all that is needed to parse it.
struct Source {
  Language language = Language::kAvro;
  std::string name;  // For messages: a file's path, "schema id 7" or "orders-value version 3".
  std::string text;  // For Protobuf, .proto text or a serialized FileDescriptorSet.
  std::vector<Reference> references;  // Direct and indirect ones, dependencies first.
};

// What `name` refers to when it stands in the reference `from`: a `$ref` is relative, an import is not.
std::string ReferencedName(Language language, const std::string& from, const std::string& name);

Language GuessLanguage(const std::string& file_name, const std::string& text);

// Reads a schema file and the files that it imports or refers to, which are looked for beside it and
// then in `include_folders`; an Avro type is in NAME.avsc. Without `language`, the file's name and content
// decide.
Source ReadSource(FileSystem& files, const std::string& path, std::optional<Language> language = {},
                  const std::vector<std::string>& include_folders = {});

// Gives `source` the references that it lacks and an earlier version of it has.
void BorrowReferences(const Source& lender, Source& source);

}  // namespace weir::schema
