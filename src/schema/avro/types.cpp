#include <algorithm>
#include <array>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "schema/avro.h"

namespace weir::schema {
namespace {

bool IntegerWithin(const Json& value, int64_t low, int64_t high) {
  const auto number = value.is_number() ? ParseInt(value.text()) : std::nullopt;
  return number && *number >= low && *number <= high;
}

bool RecordDefaultFits(const AvroType& record, const Json& value) {
  return value.is_object() && std::ranges::all_of(record.fields, [&](const AvroField& field) {
           const Json* member = value.Find(field.name);
           return member != nullptr ? DefaultFits(*field.type, *member) : field.default_value.has_value();
         });
}

}  // namespace

std::string_view AvroType::short_name() const { return std::string_view(name).substr(name.rfind('.') + 1); }

const AvroField* AvroType::FindField(std::string_view field_name) const {
  const auto found = std::ranges::find(fields, field_name, &AvroField::name);
  return found == fields.end() ? nullptr : &*found;
}

std::string_view Name(AvroType::Kind kind) {
  static constexpr std::array kNames = {"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                        "string", "record",  "enum", "array", "map",   "union",  "fixed"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view Name(AvroType::Logical logical) {
  static constexpr std::array kNames = {"",
                                        "decimal",
                                        "big-decimal",
                                        "uuid",
                                        "date",
                                        "time-millis",
                                        "time-micros",
                                        "timestamp-millis",
                                        "timestamp-micros",
                                        "timestamp-nanos",
                                        "local-timestamp-millis",
                                        "local-timestamp-micros",
                                        "local-timestamp-nanos",
                                        "duration"};
  return kNames.at(static_cast<size_t>(logical));
}

std::string Describe(const AvroType& type) {
  if (type.logical == AvroType::Logical::kDecimal) {
    return fmt::format("decimal({}, {})", type.precision, type.scale);
  }
  if (type.logical != AvroType::Logical::kNone) {
    return fmt::format("{} ({})", Name(type.kind), Name(type.logical));
  }
  if (type.kind == AvroType::Kind::kFixed) return fmt::format("fixed({}) {}", type.size, type.name);
  if (type.named()) return fmt::format("{} {}", Name(type.kind), type.name);
  if (type.element != nullptr) return fmt::format("{}<{}>", Name(type.kind), Describe(*type.element));
  if (type.branches.empty()) return std::string(Name(type.kind));
  std::vector<std::string> branches;
  branches.reserve(type.branches.size());
  for (const AvroType* branch : type.branches) branches.push_back(Describe(*branch));
  return Join(branches, " or ");
}

bool DefaultFits(const AvroType& type, const Json& value) {
  using enum AvroType::Kind;
  switch (type.kind) {
    case kNull:
      return value.is_null();
    case kBoolean:
      return value.is_bool();
    case kInt:
      return IntegerWithin(value, INT32_MIN, INT32_MAX);
    case kLong:
      return IntegerWithin(value, INT64_MIN, INT64_MAX);
    case kFloat:
    case kDouble:
      return value.is_number() || value.text() == "NaN" || value.text().ends_with("Infinity");
    case kBytes:
    case kString:
    case kFixed:
      return value.is_string();
    case kEnum:
      return value.is_string() && std::ranges::count(type.symbols, value.text()) > 0;
    case kArray:
      return value.is_array() && std::ranges::all_of(value.items(), [&](const Json& item) {
               return DefaultFits(*type.element, item);
             });
    case kMap:
      return value.is_object() && std::ranges::all_of(value.members(), [&](const Json::Member& member) {
               return DefaultFits(*type.element, member.value);
             });
    case kUnion:
      return std::ranges::any_of(type.branches,
                                 [&](const AvroType* branch) { return DefaultFits(*branch, value); });
    case kRecord:
      return RecordDefaultFits(type, value);
  }
  return false;
}

bool NamesMatch(const AvroType& reader, const AvroType& writer) {
  return reader.short_name() == writer.short_name() || std::ranges::count(reader.aliases, writer.name) > 0;
}

bool Promotes(AvroType::Kind writer, AvroType::Kind reader) {
  using enum AvroType::Kind;
  if (writer >= kInt && writer < kDouble) return reader > writer && reader <= kDouble;
  return (writer == kString && reader == kBytes) || (writer == kBytes && reader == kString);
}

std::vector<const AvroField*> WriterFields(const AvroField& field, const AvroType& writer) {
  std::vector<const AvroField*> found;
  if (const AvroField* same = writer.FindField(field.name)) found.push_back(same);
  for (const std::string& alias : field.aliases) {
    const AvroField* aliased = writer.FindField(alias);
    if (aliased != nullptr && std::ranges::count(found, aliased) == 0) found.push_back(aliased);
  }
  return found;
}

}  // namespace weir::schema
