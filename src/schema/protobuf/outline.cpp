#include "schema/outline.h"

#include "base/error.h"
#include "schema/protobuf.h"

namespace weir::schema {
namespace {

std::string_view ProtoHolds(ProtoField::Type type) {
  using enum ProtoField::Type;
  switch (type) {
    case kSint32:
    case kSfixed32:
      return "int32";
    case kSint64:
    case kSfixed64:
      return "int64";
    case kFixed32:
      return "uint32";
    case kFixed64:
      return "uint64";
    case kBool:
      return "boolean";
    case kGroup:
    case kMessage:
      return "object";
    default:
      return Name(type);
  }
}

void AddProtoMessage(const ProtoMessage& message, Outline& parent, OutlineBuilder& builder);

void AddProtoValue(const ProtoField& field, Outline& value, OutlineBuilder& builder) {
  if (value.type.empty()) {
    ProtoField single = field;
    single.repeated = false;
    value.type = Describe(single);
  }
  if (field.message != nullptr && field.message->name.ends_with(".type.Decimal")) {
    OutlineBuilder::Holds(value, "decimal");
    return;
  }
  OutlineBuilder::Holds(value, ProtoHolds(field.type));
  if (field.message != nullptr) AddProtoMessage(*field.message, value, builder);
  if (field.enumeration == nullptr) return;
  for (const auto& [name, number] : field.enumeration->values) {
    value.symbols.push_back(fmt::format("{} = {}", name, number));
  }
}

void AddProtoMessage(const ProtoMessage& message, Outline& parent, OutlineBuilder& builder) {
  if (!builder.Enter(&message)) return;
  for (const ProtoField& field : message.fields) {
    Outline& child = builder.Child(parent, parent.path.Key(field.name));
    child.type = Describe(field);
    child.number = field.number;
    child.optional = !field.required;
    child.default_text = field.default_text;
    child.zero_is_unset = !field.has_presence && !field.repeated;
    child.deprecated = field.deprecated;
    if (field.is_map()) {
      OutlineBuilder::Holds(child, "map");
      AddProtoValue(field.message->fields[1], builder.Child(child, child.path.Values()), builder);
    } else if (field.repeated) {
      OutlineBuilder::Holds(child, "array");
      AddProtoValue(field, builder.Child(child, child.path.Items()), builder);
    } else {
      AddProtoValue(field, child, builder);
    }
  }
  builder.Leave();
}

}  // namespace

Outline OutlineOf(const ProtoMessage& root) {
  Outline outline{.type = root.name, .holds = {"object"}};
  OutlineBuilder builder;
  AddProtoMessage(root, outline, builder);
  return outline;
}

}  // namespace weir::schema
