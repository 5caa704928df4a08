#pragma once

#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"

namespace weir::schema {

struct AvroType;
struct ProtoMessage;

// The fields that a schema gives a record, in terms that all schema languages share. It is a tree:
// a recursive type is followed once, and a union's branches are laid over each other.
struct Outline {
  FieldPath path;
  std::string type;  // In the schema's own words.
  // What it may hold besides null: int32, int64, uint32, uint64, float, double, decimal, boolean,
  // string, bytes, enum, object, array, map. Sorted.
  std::vector<std::string> holds;
  std::string logical;               // What a value means: "timestamp-millis", "uuid", "decimal(9, 2)".
  std::vector<std::string> symbols;  // An enum's. For Protobuf, "NAME = 3".
  std::vector<std::string> aliases;
  std::string default_text;  // Empty without a default.
  int32_t number = 0;        // A Protobuf field's, which is its identity.
  bool nullable = false;
  bool optional = false;       // A reader does without it, and says nothing.
  bool zero_is_unset = false;  // A proto3 field without presence.
  bool deprecated = false;
  std::vector<Outline> children;

  // This field and all below it, parents first.
  std::vector<const Outline*> Flatten() const;
};

// Each throws Error(kInvalid) for a schema that spells out more fields than can be compared.
Outline OutlineOf(const AvroType& root);
Outline OutlineOf(const ProtoMessage& root);

Json ToJson(const Outline& outline);
Outline OutlineFromJson(const Json& json);

// What the makers of outlines share.
class OutlineBuilder {
 public:
  // The child of `parent` at `path`, added if need be. Valid until `parent` gets another.
  Outline& Child(Outline& parent, const FieldPath& path);
  static void Holds(Outline& field, std::string_view kind);

  // Brackets the fields of a type. False for one that is being described already, or lies too deep.
  bool Enter(const void* type);
  void Leave() { open_.pop_back(); }

 private:
  size_t visits_ = 0;
  std::vector<const void*> open_;
};

}  // namespace weir::schema
