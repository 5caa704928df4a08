#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "schema/source.h"

// Protobuf descriptors as plain structs, so that their users need none of libprotobuf's headers.
namespace weir::schema {

struct ProtoMessage;

struct ProtoEnum {
  struct Value {
    std::string name;
    int32_t number = 0;
  };
  std::string name;  // With its package.
  std::vector<Value> values;
  bool closed = false;  // proto2: a reader treats a number that it doesn't know as an unknown field.
};

struct ProtoField {
  // Numbered as in descriptor.proto.
  enum class Type {
    kDouble = 1,
    kFloat,
    kInt64,
    kUint64,
    kInt32,
    kFixed64,
    kFixed32,
    kBool,
    kString,
    kGroup,
    kMessage,
    kBytes,
    kUint32,
    kEnum,
    kSfixed32,
    kSfixed64,
    kSint32,
    kSint64,
  };

  std::string name;
  int32_t number = 0;
  Type type = Type::kInt32;
  const ProtoMessage* message = nullptr;  // kMessage and kGroup
  const ProtoEnum* enumeration = nullptr;
  bool repeated = false;
  bool packed = false;  // How it is written. A reader takes both forms.
  bool required = false;
  bool has_presence = false;  // Without it, a single field's zero is not written and reads as unset.
  bool deprecated = false;
  std::string oneof;         // Empty outside a oneof, and for proto3's `optional`.
  std::string default_text;  // proto2's [default = ...]

  bool is_map() const;  // Then `message` is the entry: fields[0] is the key and fields[1] the value.
};

struct ProtoMessage {
  std::string name;                         // With its package.
  std::vector<ProtoField> fields;           // As declared.
  std::vector<const ProtoMessage*> nested;  // As declared, without map entries.
  bool map_entry = false;

  const ProtoField* FindField(int32_t number) const;
  const ProtoField* FindField(std::string_view field_name) const;
};

// Immutable, cheap to copy and safe to share between threads. Its types live as long as any copy.
class ProtoSchema {
 public:
  // `text` is .proto text, a FileDescriptorProto in Base64, or a serialized FileDescriptorSet whose last file
  // is the main one. The google/protobuf files, and those that Confluent's serializers take for granted, are
  // built in. Throws Error(kInvalid) with line and cause.
  static ProtoSchema Parse(std::string_view text, const std::vector<Reference>& references = {});

  const std::string& package() const;
  const std::vector<const ProtoMessage*>& messages() const;  // The main file's top level, as declared.

  // By full name, or by name within the main file's package. Null if there is none.
  const ProtoMessage* FindMessage(std::string_view name) const;
  // By the message indexes of the Confluent wire format. Null if one is out of range.
  const ProtoMessage* MessageAt(std::span<const int64_t> indexes) const;
  std::vector<int64_t> IndexesOf(const ProtoMessage& message) const;  // Empty for an imported one.

  struct Content;

 private:
  explicit ProtoSchema(std::shared_ptr<const Content> content) : content_(std::move(content)) {}

  std::shared_ptr<const Content> content_;
};

std::string_view Name(ProtoField::Type type);   // "sint64"
std::string Describe(const ProtoField& field);  // "repeated shop.Item", "map<string, int32>"

// The paths that .proto text imports. None for a descriptor set, or for text that doesn't parse.
std::vector<std::string> ProtoImports(std::string_view text);

}  // namespace weir::schema
