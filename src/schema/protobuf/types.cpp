#include <algorithm>
#include <array>

#include "base/error.h"
#include "schema/protobuf/content.h"

namespace weir::schema {
namespace {

bool FindIndexes(const std::vector<const ProtoMessage*>& level, const ProtoMessage& wanted,
                 std::vector<int64_t>& indexes) {
  for (size_t i = 0; i < level.size(); ++i) {
    indexes.push_back(static_cast<int64_t>(i));
    if (level[i] == &wanted || FindIndexes(level[i]->nested, wanted, indexes)) return true;
    indexes.pop_back();
  }
  return false;
}

}  // namespace

bool ProtoField::is_map() const { return message != nullptr && message->map_entry; }

const ProtoField* ProtoMessage::FindField(int32_t number) const {
  const auto found = std::ranges::find(fields, number, &ProtoField::number);
  return found == fields.end() ? nullptr : &*found;
}

const ProtoField* ProtoMessage::FindField(std::string_view field_name) const {
  const auto found = std::ranges::find(fields, field_name, &ProtoField::name);
  return found == fields.end() ? nullptr : &*found;
}

const std::string& ProtoSchema::package() const { return content_->package; }

const std::vector<const ProtoMessage*>& ProtoSchema::messages() const { return content_->top_level; }

const ProtoMessage* ProtoSchema::FindMessage(std::string_view name) const {
  auto found = content_->messages.find(fmt::format("{}.{}", package(), name));
  if (found == content_->messages.end()) found = content_->messages.find(name);
  return found == content_->messages.end() ? nullptr : &found->second;
}

const ProtoMessage* ProtoSchema::MessageAt(std::span<const int64_t> indexes) const {
  const ProtoMessage* message = nullptr;
  for (const int64_t index : indexes) {
    const auto& level = message == nullptr ? messages() : message->nested;
    if (index < 0 || index >= std::ssize(level)) return nullptr;
    message = level[index];
  }
  return message;
}

std::vector<int64_t> ProtoSchema::IndexesOf(const ProtoMessage& message) const {
  std::vector<int64_t> indexes;
  FindIndexes(messages(), message, indexes);
  return indexes;
}

std::string_view Name(ProtoField::Type type) {
  static constexpr std::array kNames = {"double",  "float", "int64",    "uint64",   "int32",   "fixed64",
                                        "fixed32", "bool",  "string",   "group",    "message", "bytes",
                                        "uint32",  "enum",  "sfixed32", "sfixed64", "sint32",  "sint64"};
  return kNames.at(static_cast<size_t>(type) - 1);
}

std::string Describe(const ProtoField& field) {
  if (field.is_map()) {
    return fmt::format("map<{}, {}>", Describe(field.message->fields[0]), Describe(field.message->fields[1]));
  }
  std::string_view type = Name(field.type);
  if (field.message != nullptr) type = field.message->name;
  if (field.enumeration != nullptr) type = field.enumeration->name;
  return fmt::format("{}{}", field.repeated ? "repeated " : "", type);
}

}  // namespace weir::schema
