#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "schema/json_schema.h"
#include "schema/json_schema/resources.h"

namespace weir::schema {
namespace {

[[noreturn]] void RefuseKeyword(std::string_view keyword, std::string_view wanted, const Json& value) {
  Fail(ErrorCode::kInvalid, "\"{}\" must be {}, not {}", keyword, wanted, Shorten(value.Dump(), 60));
}

// Null if the keyword is absent.
const Json& Keyword(const Json& schema, std::string_view keyword, Json::Type type) {
  const Json* value = schema.Find(keyword);
  if (value != nullptr && value->type() != type)
    RefuseKeyword(keyword, fmt::format("a JSON {}", Name(type)), *value);
  return schema[keyword];
}

unsigned ReadKinds(const Json& type) {
  unsigned kinds = 0;
  for (const Json& name : type.is_array() ? type.items() : std::vector{type}) {
    const unsigned before = kinds;
    for (const unsigned kind :
         {kJsonNull, kJsonBoolean, kJsonInteger, kJsonNumber, kJsonString, kJsonArray, kJsonObject}) {
      if (name.text() == DescribeKinds(kind)) kinds |= kind;
    }
    if (kinds == before && name.text() != "integer")
      RefuseKeyword("type", "a JSON type, or several different ones", type);
  }
  return kinds;
}

SizeLimits ReadRange(const Json& schema, std::string_view min_keyword, std::string_view max_keyword) {
  const auto read = [&](std::string_view keyword, size_t fallback) {
    const Json& value = Keyword(schema, keyword, Json::Type::kNumber);
    if (value.is_null()) return fallback;
    if (KindOf(value) != kJsonInteger || NumberOf(value) < 0) RefuseKeyword(keyword, "a count", value);
    return static_cast<size_t>(std::min(NumberOf(value), 1e18L));
  };
  return {read(min_keyword, 0), read(max_keyword, SIZE_MAX)};
}

// `sign` is 1 for a lower bound. Draft 4 makes a bound exclusive with a flag, later ones with a number.
std::optional<NumberBound> ReadBound(const Json& schema, std::string_view keyword, std::string_view exclusive,
                                     int sign) {
  std::optional<NumberBound> bound;
  if (const Json& value = Keyword(schema, keyword, Json::Type::kNumber); !value.is_null()) {
    bound = {NumberOf(value), schema[exclusive].text() == "true"};
  }
  if (schema[exclusive].is_bool() || Keyword(schema, exclusive, Json::Type::kNumber).is_null()) return bound;
  const long double value = NumberOf(schema[exclusive]);
  return !bound || sign * value >= sign * bound->value ? NumberBound{value, true} : bound;
}

class JsonCompiler {
 public:
  explicit JsonCompiler(JsonSchema::Content& content)
      : nodes_(content.nodes), resources_(content.documents) {}

  void Run() {
    Want(resources_.Main());
    while (!wanted_.empty()) {
      auto [node, at] = wanted_.back();
      wanted_.pop_back();
      at_ = std::move(at);
      Fill(*at_.json, *node);
    }
    for (const JsonNode& node : nodes_) CountInPlace(node, 0);
  }

 private:
  const JsonNode* Want(const JsonLocation& at) {
    const auto [entry, added] = compiled_.try_emplace(at.json);
    if (added) {
      entry->second = &nodes_.emplace_back();
      wanted_.emplace_back(entry->second, at);
    }
    return entry->second;
  }

  const JsonNode* Sub(const Json* json) { return json == nullptr ? nullptr : Want(at_.Inside(*json)); }
  const JsonNode* Make(JsonNode node) { return &nodes_.emplace_back(std::move(node)); }

  std::vector<const JsonNode*> SubList(const Json& schema, std::string_view keyword) {
    std::vector<const JsonNode*> list;
    for (const Json& item : Keyword(schema, keyword, Json::Type::kArray).items()) list.push_back(Sub(&item));
    return list;
  }

  void Fill(const Json& json, JsonNode& node) {
    if (json.is_bool()) {
      node.kinds = json.AsBool() ? kJsonAny : 0U;
      return;
    }
    if (!json.is_object()) Fail(ErrorCode::kInvalid, "{} is not a schema", Shorten(json.Dump(), 60));
    node.written = &json;
    if (const Json& ref = Keyword(json, "$ref", Json::Type::kString); !ref.is_null()) {
      const auto target = resources_.Resolve(at_, ref.text());
      node.all_of.push_back(target ? Want(*target) : Make({.opaque = "$ref " + ref.text()}));
      if (at_.draft <= 7) return;  // These drafts ignore what stands beside a reference.
    }
    FillScalars(json, node);
    FillArray(json, node);
    FillObject(json, node);
    FillCombinations(json, node);
    FillOpaque(json, node);
  }

  void FillScalars(const Json& json, JsonNode& node) {
    if (const Json* type = json.Find("type")) node.kinds = ReadKinds(*type);
    if (const Json& values = Keyword(json, "enum", Json::Type::kArray); !values.is_null())
      node.values = values.items();
    if (const Json* value = json.Find("const"); value != nullptr && at_.draft > 4) {
      node.all_of.push_back(Make({.values = std::vector{*value}}));
    }
    node.minimum = ReadBound(json, "minimum", "exclusiveMinimum", 1);
    node.maximum = ReadBound(json, "maximum", "exclusiveMaximum", -1);
    if (const Json& step = Keyword(json, "multipleOf", Json::Type::kNumber); !step.is_null()) {
      if (NumberOf(step) <= 0) RefuseKeyword("multipleOf", "above zero", step);
      node.multiple_of = NumberOf(step);
    }
    node.length = ReadRange(json, "minLength", "maxLength");
    if (const Json& text = Keyword(json, "pattern", Json::Type::kString); !text.is_null())
      node.pattern.emplace(text.text());
  }

  void FillArray(const Json& json, JsonNode& node) {
    node.item_count = ReadRange(json, "minItems", "maxItems");
    node.unique_items = Keyword(json, "uniqueItems", Json::Type::kBool).BoolOr(false);
    const bool tuple = json["items"].is_array();
    if (tuple || at_.draft >= 2020) node.prefix_items = SubList(json, tuple ? "items" : "prefixItems");
    node.items = Sub(json.Find(tuple ? "additionalItems" : "items"));
    const Json* contains = json.Find("contains");
    if (contains != nullptr && at_.draft > 4 && (at_.draft <= 7 || json["minContains"].text() != "0")) {
      const JsonNode* none = Make({.kinds = kJsonArray, .items = Make({.negated = Sub(contains)})});
      node.all_of.push_back(Make({.negated = none}));
    }
  }

  void FillObject(const Json& json, JsonNode& node) {
    node.property_count = ReadRange(json, "minProperties", "maxProperties");
    for (const auto& [name, sub] : Keyword(json, "properties", Json::Type::kObject).members())
      node.properties[name] = Sub(&sub);
    for (const auto& [text, sub] : Keyword(json, "patternProperties", Json::Type::kObject).members()) {
      node.pattern_properties.emplace_back(Pattern(text), Sub(&sub));
    }
    node.other_properties = Sub(json.Find("additionalProperties"));
    if (at_.draft > 4) node.property_names = Sub(json.Find("propertyNames"));
    node.required = Keyword(json, "required", Json::Type::kArray).AsStrings();
    std::ranges::sort(node.required);
    for (const std::string_view keyword : {"dependencies", "dependentRequired", "dependentSchemas"}) {
      if ((keyword == "dependencies") != (at_.draft <= 7)) continue;
      for (const auto& [name, then] : Keyword(json, keyword, Json::Type::kObject).members()) {
        const JsonNode* absent = Make({.properties = {{name, Make({.kinds = 0})}}});
        node.all_of.push_back(
            Make({.any_of = {absent, then.is_array() ? Make({.required = then.AsStrings()}) : Sub(&then)}}));
      }
    }
  }

  void FillCombinations(const Json& json, JsonNode& node) {
    for (const char* keyword : {"anyOf", "oneOf"}) {
      if (json[keyword] == Json::Array())
        RefuseKeyword(keyword, "a list of at least one schema", json[keyword]);
    }
    std::ranges::copy(SubList(json, "allOf"), std::back_inserter(node.all_of));
    if (json.Find("anyOf") != nullptr) node.all_of.push_back(Make({.any_of = SubList(json, "anyOf")}));
    if (json.Find("oneOf") != nullptr) node.all_of.push_back(Make({.one_of = SubList(json, "oneOf")}));
    if (const Json* negated = json.Find("not")) node.all_of.push_back(Make({.negated = Sub(negated)}));
    const JsonNode* condition = at_.draft >= 7 ? Sub(json.Find("if")) : nullptr;
    if (condition == nullptr) return;
    if (const JsonNode* then = Sub(json.Find("then"))) {
      node.all_of.push_back(Make({.any_of = {Make({.negated = condition}), then}}));
    }
    if (const JsonNode* otherwise = Sub(json.Find("else")))
      node.all_of.push_back(Make({.any_of = {condition, otherwise}}));
  }

  void FillOpaque(const Json& json, JsonNode& node) {
    if (at_.draft <= 7) return;
    for (const char* keyword : {"unevaluatedProperties", "unevaluatedItems", "minContains", "maxContains",
                                "$dynamicRef", "$recursiveRef"}) {
      const Json* value = json.Find(keyword);
      if (value == nullptr) continue;
      // With nothing beside it that looks at properties, the keyword means additionalProperties.
      if (keyword == std::string_view("unevaluatedProperties") && node.all_of.empty() &&
          json.Find("if") == nullptr) {
        if (node.other_properties == nullptr) node.other_properties = Sub(value);
      } else {
        node.opaque = keyword;
      }
    }
  }

  // How many subschemas apply to the very value that `node` does. A schema that is among its own has no
  // meaning, and one with too many could not be checked in any time.
  size_t CountInPlace(const JsonNode& node, int depth) {
    constexpr int kMaxDepth = 200;
    constexpr size_t kMaxInPlace = 50'000;
    if (const auto known = in_place_.find(&node); known != in_place_.end()) return known->second;
    if (depth > kMaxDepth)
      Fail(ErrorCode::kInvalid, "a $ref leads back to itself without describing a property or an item");
    size_t count = 1 + (node.negated != nullptr ? CountInPlace(*node.negated, depth + 1) : 0);
    for (const auto* list : {&node.all_of, &node.any_of, &node.one_of}) {
      for (const JsonNode* part : *list) count += CountInPlace(*part, depth + 1);
    }
    if (count > kMaxInPlace)
      Fail(ErrorCode::kInvalid, "more than {} subschemas apply to one value", kMaxInPlace);
    return in_place_[&node] = count;
  }

  std::deque<JsonNode>& nodes_;
  JsonResources resources_;
  std::map<const Json*, JsonNode*> compiled_;
  std::vector<std::pair<JsonNode*, JsonLocation>> wanted_;
  JsonLocation at_;
  std::map<const JsonNode*, size_t> in_place_;
};

}  // namespace

JsonSchema JsonSchema::Parse(std::string_view text, const std::vector<Reference>& references) {
  auto content = std::make_shared<Content>();
  content->documents[""] = Json::Parse(text);
  for (const Reference& reference : references) {
    try {
      content->documents.try_emplace(reference.name, Json::Parse(reference.text));
    } catch (const Error& error) {
      Fail(ErrorCode::kInvalid, "reference {}: {}", reference.name, error.what());
    }
  }
  JsonCompiler(*content).Run();
  return JsonSchema(std::move(content));
}

}  // namespace weir::schema
