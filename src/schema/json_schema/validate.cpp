#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/text.h"
#include "schema/json_schema.h"

namespace weir::schema {
namespace {

Validity ValidIf(bool condition) { return condition ? Validity::kValid : Validity::kInvalid; }

Validity ValidateNumber(const JsonNode& node, long double number) {
  const auto& low = node.minimum;
  const auto& high = node.maximum;
  if (low && (number < low->value || (low->exclusive && number == low->value))) return Validity::kInvalid;
  if (high && (number > high->value || (high->exclusive && number == high->value))) return Validity::kInvalid;
  if (!node.multiple_of || std::fmod(number, *node.multiple_of) == 0) return Validity::kValid;
  // Validators disagree on whether 0.3 is a multiple of 0.1.
  const long double times = number / *node.multiple_of;
  return std::fabs(times - std::round(times)) < 1e-6 ? Validity::kUnknown : Validity::kInvalid;
}

Validity ValidateString(const JsonNode& node, const std::string& text) {
  const size_t characters = std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
  if (!node.length.Contains(characters)) return Validity::kInvalid;
  if (!node.pattern) return Validity::kValid;
  return node.pattern->usable() ? ValidIf(node.pattern->FoundIn(text)) : Validity::kUnknown;
}

Validity ValidateArray(const JsonNode& node, const std::vector<Json>& items) {
  Validity all = ValidIf(node.item_count.Contains(items.size()));
  for (size_t i = 0; i < items.size() && all != Validity::kInvalid; ++i) {
    if (node.Item(i) != nullptr) all = std::min(all, Validate(*node.Item(i), items[i]));
    for (size_t j = 0; node.unique_items && j < i; ++j)
      all = std::min(all, ValidIf(!SameValue(items[i], items[j])));
  }
  return all;
}

Validity ValidateObject(const JsonNode& node, const Json& object) {
  Validity all =
      ValidIf(node.property_count.Contains(object.members().size()) &&
              std::ranges::all_of(node.required, [&](auto& name) { return object.Find(name) != nullptr; }));
  for (const auto& [name, value] : object.members()) {
    if (all == Validity::kInvalid) break;
    bool sure = true;
    for (const JsonNode* sub : node.Property(name, sure)) all = std::min(all, Validate(*sub, value));
    if (!sure) all = std::min(all, Validity::kUnknown);
    if (node.property_names != nullptr) all = std::min(all, Validate(*node.property_names, name));
  }
  return all;
}

Validity ValidateBranches(const std::vector<const JsonNode*>& branches, const Json& value, size_t most) {
  if (branches.empty()) return Validity::kValid;
  size_t surely = 0;
  size_t perhaps = 0;
  for (const JsonNode* branch : branches) {
    const Validity validity = Validate(*branch, value);
    surely += validity == Validity::kValid ? 1 : 0;
    perhaps += validity != Validity::kInvalid ? 1 : 0;
  }
  if (perhaps == 0 || surely > most) return Validity::kInvalid;
  return surely > 0 && perhaps <= most ? Validity::kValid : Validity::kUnknown;
}

}  // namespace

const Json& JsonNode::Annotation(std::string_view keyword) const {
  static const Json kNone;
  return written == nullptr ? kNone : (*written)[keyword];
}

std::vector<const JsonNode*> JsonNode::Property(const std::string& name, bool& sure) const {
  std::vector<const JsonNode*> found;
  if (const auto declared = properties.find(name); declared != properties.end())
    found.push_back(declared->second);
  bool usable = true;
  for (const auto& [names, sub] : pattern_properties) {
    usable = usable && names.usable();
    if (names.usable() && names.FoundIn(name)) found.push_back(sub);
  }
  if (found.empty() && usable && other_properties != nullptr) found.push_back(other_properties);
  sure = sure && usable;
  return found;
}

// Integers keep all of 64 bits. Other numbers are doubles, as they are to most validators.
long double NumberOf(const Json& number) {
  const char* digits = number.text().c_str();
  return number.text().find_first_of(".eE") == std::string::npos ? std::strtold(digits, nullptr)
                                                                 : std::strtod(digits, nullptr);
}

unsigned KindOf(const Json& value) {
  switch (value.type()) {
    case Json::Type::kNull:
      return kJsonNull;
    case Json::Type::kBool:
      return kJsonBoolean;
    case Json::Type::kNumber:
      return std::floor(NumberOf(value)) == NumberOf(value) ? kJsonInteger : kJsonFraction;
    case Json::Type::kString:
      return kJsonString;
    case Json::Type::kArray:
      return kJsonArray;
    case Json::Type::kObject:
      return kJsonObject;
  }
  return 0;
}

std::string DescribeKinds(unsigned kinds) {
  if (kinds == kJsonAny) return "any type";
  std::vector<std::string> names;
  if ((kinds & kJsonNumber) != 0) names.emplace_back((kinds & kJsonFraction) != 0 ? "number" : "integer");
  if ((kinds & kJsonString) != 0) names.emplace_back("string");
  if ((kinds & kJsonBoolean) != 0) names.emplace_back("boolean");
  if ((kinds & kJsonArray) != 0) names.emplace_back("array");
  if ((kinds & kJsonObject) != 0) names.emplace_back("object");
  if ((kinds & kJsonNull) != 0) names.emplace_back("null");
  return names.empty() ? "forbidden" : Join(names, " or ");
}

bool SameValue(const Json& a, const Json& b) {
  if (a.type() != b.type()) return false;
  if (a.is_number()) return NumberOf(a) == NumberOf(b);
  return a.text() == b.text() && std::ranges::equal(a.items(), b.items(), SameValue) &&
         a.members().size() == b.members().size() &&
         std::ranges::all_of(a.members(), [&](const Json::Member& member) {
           const Json* other = b.Find(member.key);
           return other != nullptr && SameValue(member.value, *other);
         });
}

Validity Validate(const JsonNode& node, const Json& value) {
  if ((node.kinds & KindOf(value)) == 0) return Validity::kInvalid;
  if (node.values &&
      std::ranges::none_of(*node.values, [&](const Json& allowed) { return SameValue(allowed, value); })) {
    return Validity::kInvalid;
  }
  Validity all = node.opaque.empty() ? Validity::kValid : Validity::kUnknown;
  if (value.is_number()) all = std::min(all, ValidateNumber(node, NumberOf(value)));
  if (value.is_string()) all = std::min(all, ValidateString(node, value.text()));
  if (value.is_array()) all = std::min(all, ValidateArray(node, value.items()));
  if (value.is_object()) all = std::min(all, ValidateObject(node, value));
  for (const JsonNode* part : node.all_of) {
    if (all != Validity::kInvalid) all = std::min(all, Validate(*part, value));
  }
  if (node.negated != nullptr) {
    const Validity inner = Validate(*node.negated, value);
    if (inner != Validity::kInvalid)
      all = std::min(all, inner == Validity::kValid ? Validity::kInvalid : inner);
  }
  return std::min(
      {all, ValidateBranches(node.any_of, value, SIZE_MAX), ValidateBranches(node.one_of, value, 1)});
}

}  // namespace weir::schema
