#include "schema/outline.h"

#include "schema/avro.h"

namespace weir::schema {
namespace {

std::string_view AvroHolds(const AvroType& type) {
  using enum AvroType::Kind;
  if (type.logical == AvroType::Logical::kDecimal || type.logical == AvroType::Logical::kBigDecimal)
    return "decimal";
  switch (type.kind) {
    case kInt:
      return "int32";
    case kLong:
      return "int64";
    case kRecord:
      return "object";
    case kFixed:
      return "bytes";
    default:
      return Name(type.kind);
  }
}

void AddAvroType(const AvroType& type, Outline& field, OutlineBuilder& builder) {
  using enum AvroType::Kind;
  if (field.type.empty()) field.type = Describe(type);
  for (const AvroType* branch : type.branches) AddAvroType(*branch, field, builder);
  if (type.kind == kNull) field.nullable = true;
  if (type.kind == kNull || type.kind == kUnion) return;

  OutlineBuilder::Holds(field, AvroHolds(type));
  if (type.logical != AvroType::Logical::kNone) {
    field.logical = type.logical == AvroType::Logical::kDecimal ? Describe(type) : Name(type.logical);
  }
  field.symbols.insert(field.symbols.end(), type.symbols.begin(), type.symbols.end());
  if (!builder.Enter(&type)) return;
  if (type.element != nullptr) {
    const FieldPath path = type.kind == kArray ? field.path.Items() : field.path.Values();
    AddAvroType(*type.element, builder.Child(field, path), builder);
  }
  for (const AvroField& member : type.fields) {
    Outline& child = builder.Child(field, field.path.Key(member.name));
    child.aliases = member.aliases;
    child.optional = member.default_value.has_value();
    if (member.default_value) child.default_text = member.default_value->Dump();
    const std::string& deprecated = member.attributes["deprecated"].text();
    child.deprecated = !deprecated.empty() && deprecated != "false";
    AddAvroType(*member.type, child, builder);
  }
  builder.Leave();
}

}  // namespace

Outline OutlineOf(const AvroType& root) {
  Outline outline;
  OutlineBuilder builder;
  AddAvroType(root, outline, builder);
  return outline;
}

}  // namespace weir::schema
