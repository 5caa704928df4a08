#include "schema/export.h"

#include <algorithm>

#include "schema/odcs/parse.h"

namespace weir::schema {
namespace {

using StepKind = FieldPath::Step::Kind;

std::vector<const KnownField*> KnownChildren(const KnownFeed& feed, const FieldPath& parent, StepKind kind) {
  std::vector<const KnownField*> children;
  for (const KnownField& field : feed.fields) {
    const auto& steps = field.path.steps();
    if (steps.size() == parent.steps().size() + 1 && steps.back().kind == kind &&
        field.path.Parent() == parent)
      children.push_back(&field);
  }
  return children;
}

Json OdcsProperties(const KnownFeed& feed, const FieldPath& parent);

Json OdcsProperty(const KnownFeed& feed, const KnownField& field) {
  Json property = Json::Object();
  if (field.path.steps().back().kind == StepKind::kKey) property.Set("name", field.path.steps().back().key);
  if (field.type != ContractField::Type::kAny) property.Set("logicalType", Name(field.type));
  if (!field.date_pattern.empty())
    property.Set("logicalTypeOptions", Json::Object({{"format", field.date_pattern}}));
  if (!field.description.empty()) property.Set("description", field.description);
  if (field.always_present && !field.nullable) property.Set("required", true);
  if (field.always_present && field.nullable && property.Find("name") != nullptr) {
    property.Set("customProperties",
                 Json::Array({Json::Object({{"property", kAlwaysPresent}, {"value", true}})}));
  }
  if (field.sensitive) property.Set("classification", "restricted");
  if (field.deprecated) property.Set("tags", Json::Array({"deprecated"}));
  if (!field.values.empty()) {
    // A new value is more often the world's doing than a fault.
    property.Set("quality",
                 Json::Array({Json::Object({{"type", "library"},
                                            {"metric", "invalidValues"},
                                            {"arguments", Json::Object({{"validValues", field.values}})},
                                            {"mustBe", 0},
                                            {"severity", "warning"}})}));
  }
  if (Json below = OdcsProperties(feed, field.path);
      field.type == ContractField::Type::kObject && !below.items().empty()) {
    property.Set("properties", std::move(below));
  }
  for (const KnownField* item : KnownChildren(feed, field.path, StepKind::kItems)) {
    if (field.type == ContractField::Type::kArray) property.Set("items", OdcsProperty(feed, *item));
  }
  return property;
}

Json OdcsProperties(const KnownFeed& feed, const FieldPath& parent) {
  Json properties = Json::Array();
  for (const KnownField* field : KnownChildren(feed, parent, StepKind::kKey))
    properties.Push(OdcsProperty(feed, *field));
  return properties;
}

Json OdcsFrequency(const KnownFeed& feed) {
  static constexpr std::pair<int64_t, const char*> kUnits[] = {
      {86'400'000, "d"}, {3'600'000, "h"}, {60'000, "min"}, {1000, "s"}, {1, "ms"}};
  const int64_t millis = feed.every->count();
  const auto& [size, unit] =
      *std::ranges::find_if(kUnits, [&](const auto& entry) { return millis % entry.first == 0; });
  return Json::Object(
      {{"property", "frequency"}, {"value", millis / size}, {"unit", unit}, {"element", feed.name}});
}

void AddSubschemas(const KnownFeed& feed, const FieldPath& parent, Json& schema);

Json Subschema(const KnownFeed& feed, const KnownField& field) {
  Json schema = Json::Object();
  std::vector<std::string> types = field.json_types;
  if (field.nullable && !types.empty()) types.emplace_back("null");
  if (!types.empty()) schema.Set("type", types.size() == 1 ? Json(types[0]) : Json(types));
  if (field.type == ContractField::Type::kDate && field.date_pattern == "yyyy-MM-dd")
    schema.Set("format", "date");
  if (!field.description.empty()) schema.Set("description", field.description);
  if (field.deprecated) schema.Set("deprecated", true);
  if (!field.values.empty()) schema.Set("examples", field.values);
  AddSubschemas(feed, field.path, schema);
  return schema;
}

void AddSubschemas(const KnownFeed& feed, const FieldPath& parent, Json& schema) {
  Json properties;
  Json required;
  for (const KnownField* field : KnownChildren(feed, parent, StepKind::kKey)) {
    properties.Set(field->path.steps().back().key, Subschema(feed, *field));
    if (field->always_present) required.Push(field->path.steps().back().key);
  }
  if (!properties.is_null()) schema.Set("properties", std::move(properties));
  if (!required.is_null()) schema.Set("required", std::move(required));
  for (const KnownField* field : KnownChildren(feed, parent, StepKind::kItems))
    schema.Set("items", Subschema(feed, *field));
  for (const KnownField* field : KnownChildren(feed, parent, StepKind::kValues))
    schema.Set("additionalProperties", Subschema(feed, *field));
}

std::string YamlInline(const Json& value) {
  if (!value.is_array()) return value.is_string() ? YamlQuote(value.text()) : value.Dump();
  std::string text;
  for (const Json& item : value.items()) text += (text.empty() ? "" : ", ") + YamlInline(item);
  return "[" + text + "]";
}

// The first member continues the line that `out` ends with.
void AppendYamlMembers(const Json& object, const std::string& indent, std::string& out) {
  if (object.members().empty()) out += "{}\n";
  for (const auto& [key, value] : object.members()) {
    if (out.ends_with('\n')) out += indent;
    out += YamlQuote(key) + ":";
    if (!value.members().empty()) {
      out += "\n";
      AppendYamlMembers(value, indent + "  ", out);
    } else if (value.At(0).is_object()) {
      out += "\n";
      for (const Json& item : value.items())
        AppendYamlMembers(item, indent + "    ", out.append(indent).append("  - "));
    } else {
      out += " " + YamlInline(value) + "\n";
    }
  }
}

}  // namespace

Json WriteOdcs(const ContractHeading& heading, const std::vector<KnownFeed>& feeds) {
  Json objects = Json::Array();
  Json agreements = Json::Array();
  for (const KnownFeed& feed : feeds) {
    objects.Push(Json::Object({{"name", feed.name},
                               {"logicalType", "object"},
                               {"description", feed.description},
                               {"properties", OdcsProperties(feed, {})}}));
    if (feed.every) agreements.Push(OdcsFrequency(feed));
  }
  Json contract = Json::Object({{"apiVersion", "v3.1.0"},
                                {"kind", "DataContract"},
                                {"id", heading.id},
                                {"name", heading.id},
                                {"version", "1.0.0"},
                                {"status", "draft"},
                                {"description", Json::Object({{"purpose", heading.purpose}})},
                                {"schema", objects}});
  if (!agreements.items().empty()) contract.Set("slaProperties", agreements);
  if (!heading.owner.empty()) {
    contract.Set("team", Json::Object({{"members", Json::Array({Json::Object({{"username", heading.owner},
                                                                              {"role", "owner"}})})}}));
  }
  return contract;
}

Json WriteJsonSchema(const KnownFeed& feed) {
  Json schema = Json::Object({{"$schema", "https://json-schema.org/draft/2020-12/schema"},
                              {"title", feed.name},
                              {"description", feed.description},
                              {"type", "object"}});
  AddSubschemas(feed, {}, schema);
  return schema;
}

std::string ToYaml(const Json& document) {
  std::string text;
  AppendYamlMembers(document, "", text);
  return text;
}

}  // namespace weir::schema
