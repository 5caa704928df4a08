#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "schema/avro.h"

namespace weir::schema {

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
