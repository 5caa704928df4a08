#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "schema/avro.h"

namespace weir::schema {
namespace {

std::optional<AvroType::Kind> AvroPrimitive(std::string_view name) {
  for (int i = 0; i <= static_cast<int>(AvroType::Kind::kString); ++i) {
    if (Name(static_cast<AvroType::Kind>(i)) == name) return static_cast<AvroType::Kind>(i);
  }
  return std::nullopt;
}

std::string AvroFullName(const std::string& name, const std::string& space) {
  if (name.starts_with('.')) return name.substr(1);
  return space.empty() || name.find('.') != std::string::npos ? name : space + "." + name;
}

std::string AvroNamespace(const std::string& full_name) {
  const size_t dot = full_name.rfind('.');
  return dot == std::string::npos ? "" : full_name.substr(0, dot);
}

Json AttributesExcept(const Json& object, std::initializer_list<std::string_view> known) {
  Json rest;
  for (const auto& [key, value] : object.members()) {
    if (std::ranges::count(known, key) == 0) rest.Set(key, value);
  }
  return rest;
}

bool ReadDecimal(AvroType& type) {
  const Json& scale_text = type.attributes["scale"];
  const int64_t precision = ParseInt(type.attributes["precision"].text()).value_or(0);
  const int64_t scale = scale_text.is_null() ? 0 : ParseInt(scale_text.text()).value_or(-1);
  if (precision < 1 || precision > INT32_MAX || scale < 0 || scale > precision) return false;
  const double digits = std::floor((8.0 * static_cast<double>(type.size) - 1) * std::log10(2.0));
  if (type.kind == AvroType::Kind::kFixed && static_cast<double>(precision) > digits) return false;
  type.precision = static_cast<int>(precision);
  type.scale = static_cast<int>(scale);
  return true;
}

bool LogicalFits(AvroType::Logical logical, AvroType& type) {
  using enum AvroType::Kind;
  using enum AvroType::Logical;
  switch (logical) {
    case kDecimal:
      return (type.kind == kBytes || type.kind == kFixed) && ReadDecimal(type);
    case kBigDecimal:
      return type.kind == kBytes;
    case kUuid:
      return type.kind == kString || (type.kind == kFixed && type.size == 16);
    case kDuration:
      return type.kind == kFixed && type.size == 12;
    case kDate:
    case kTimeMillis:
      return type.kind == kInt;
    default:
      return type.kind == kLong;
  }
}

void ReadLogical(AvroType& type) {
  for (int i = 1; i <= static_cast<int>(AvroType::Logical::kDuration); ++i) {
    const auto logical = static_cast<AvroType::Logical>(i);
    if (Name(logical) == type.attributes["logicalType"].text() && LogicalFits(logical, type)) {
      type.logical = logical;
    }
  }
}

// Names are not held to the specification's alphabet, because writers in the wild are not.
class AvroParser {
 public:
  explicit AvroParser(std::deque<AvroType>& types) : types_(types) {}

  const AvroType* Parse(const Json& json, const std::string& space) {
    if (json.is_string()) return ByName(json.text(), space);
    if (json.is_array()) return ParseUnion(json, space);
    if (!json.is_object()) Refuse(fmt::format("{} is not a type", json.Dump()));
    if (json["type"].is_null()) Refuse("\"type\" is missing");
    if (!json["type"].is_string()) return Parse(json["type"], space);

    const std::string& type_name = json["type"].text();
    if (type_name == "record" || type_name == "error") return ParseRecord(json, space);
    if (type_name == "enum") return ParseEnum(json, space);
    if (type_name == "fixed") return ParseFixed(json, space);
    if (type_name == "array") return ParseContainer(AvroType::Kind::kArray, "items", json, space);
    if (type_name == "map") return ParseContainer(AvroType::Kind::kMap, "values", json, space);
    const auto primitive = AvroPrimitive(type_name);
    if (!primitive) return ByName(type_name, space);
    AvroType& type = Add(*primitive);
    type.attributes = AttributesExcept(json, {"type"});
    ReadLogical(type);
    return &type;
  }

 private:
  [[noreturn]] void Refuse(std::string_view problem) const {
    if (where_.empty()) Fail(ErrorCode::kInvalid, "{}", problem);
    Fail(ErrorCode::kInvalid, "field {}: {}", Join(where_, "."), problem);
  }

  AvroType& Add(AvroType::Kind kind) { return types_.emplace_back(AvroType{.kind = kind}); }

  std::vector<std::string> Strings(const Json& object, std::string_view key) const {
    const Json& list = object[key];
    if (!list.is_null() && !(list.is_array() && std::ranges::all_of(list.items(), &Json::is_string))) {
      Refuse(fmt::format("\"{}\" must be a list of strings", key));
    }
    return list.AsStrings();
  }

  const std::string& NameOf(const Json& object, std::string_view what) const {
    const Json& name = object["name"];
    if (!name.is_string() || name.text().empty()) Refuse(fmt::format("a {} has no \"name\"", what));
    return name.text();
  }

  const AvroType* ByName(const std::string& name, const std::string& space) {
    if (const auto primitive = AvroPrimitive(name)) return &Add(*primitive);
    for (const std::string& candidate : {AvroFullName(name, space), name}) {
      if (const auto found = named_.find(candidate); found != named_.end()) return found->second;
    }
    Refuse(fmt::format("\"{}\" is neither a primitive type nor a name defined before this point", name));
  }

  AvroType& Define(AvroType::Kind kind, const Json& json, const std::string& space) {
    AvroType& type = Add(kind);
    const Json& own_space = json["namespace"];
    type.name = AvroFullName(NameOf(json, Name(kind)), own_space.is_string() ? own_space.text() : space);
    if (AvroPrimitive(type.name)) Refuse(fmt::format("\"{}\" is the name of a primitive type", type.name));
    if (!named_.emplace(type.name, &type).second) Refuse(fmt::format("{} is defined twice", type.name));
    for (const std::string& alias : Strings(json, "aliases")) {
      type.aliases.push_back(AvroFullName(alias, AvroNamespace(type.name)));
    }
    type.attributes = AttributesExcept(
        json, {"type", "name", "namespace", "aliases", "fields", "symbols", "default", "size"});
    return type;
  }

  const AvroType* ParseRecord(const Json& json, const std::string& space) {
    AvroType& record = Define(AvroType::Kind::kRecord, json, space);
    if (!json["fields"].is_array()) Refuse(fmt::format("record {} has no list of \"fields\"", record.name));
    std::set<std::string> names;
    for (const Json& entry : json["fields"].items()) {
      AvroField field{.name = NameOf(entry, "field")};
      where_.push_back(field.name);
      if (!names.insert(field.name).second) Refuse("it is declared twice");
      if (entry["type"].is_null()) Refuse("\"type\" is missing");
      field.aliases = Strings(entry, "aliases");
      field.type = Parse(entry["type"], AvroNamespace(record.name));
      if (const Json* value = entry.Find("default")) field.default_value.emplace(*value);
      field.attributes = AttributesExcept(entry, {"name", "type", "aliases", "default"});
      record.fields.push_back(std::move(field));
      where_.pop_back();
    }
    return &record;
  }

  const AvroType* ParseEnum(const Json& json, const std::string& space) {
    AvroType& type = Define(AvroType::Kind::kEnum, json, space);
    if (json["symbols"].is_null()) Refuse(fmt::format("enum {} has no \"symbols\"", type.name));
    type.symbols = Strings(json, "symbols");
    const std::set<std::string> distinct(type.symbols.begin(), type.symbols.end());
    if (distinct.size() != type.symbols.size()) Refuse(fmt::format("enum {} repeats a symbol", type.name));
    if (const Json& fallback = json["default"]; !fallback.is_null()) {
      if (!distinct.contains(fallback.text())) {
        Refuse(fmt::format("the default {} is not a symbol of enum {}", fallback.Dump(), type.name));
      }
      type.default_symbol = fallback.text();
    }
    return &type;
  }

  const AvroType* ParseFixed(const Json& json, const std::string& space) {
    AvroType& type = Define(AvroType::Kind::kFixed, json, space);
    const int64_t size = ParseInt(json["size"].text()).value_or(-1);
    if (size < 0 || size > INT32_MAX) Refuse(fmt::format("fixed {} needs a \"size\" in bytes", type.name));
    type.size = static_cast<size_t>(size);
    ReadLogical(type);
    return &type;
  }

  const AvroType* ParseContainer(AvroType::Kind kind, std::string_view key, const Json& json,
                                 const std::string& space) {
    if (json[key].is_null()) Refuse(fmt::format("the {} has no \"{}\"", Name(kind), key));
    AvroType& type = Add(kind);
    type.element = Parse(json[key], space);
    type.attributes = AttributesExcept(json, {"type", key});
    return &type;
  }

  const AvroType* ParseUnion(const Json& json, const std::string& space) {
    AvroType& type = Add(AvroType::Kind::kUnion);
    std::set<std::pair<bool, std::string>> seen;
    for (const Json& item : json.items()) {
      const AvroType* branch = Parse(item, space);
      if (branch->kind == AvroType::Kind::kUnion) Refuse("a union may not hold a union");
      const std::string name = branch->named() ? branch->name : std::string(Name(branch->kind));
      if (!seen.emplace(branch->named(), name).second) Refuse(fmt::format("the union has {} twice", name));
      type.branches.push_back(branch);
    }
    return &type;
  }

  std::deque<AvroType>& types_;
  std::map<std::string, const AvroType*> named_;
  std::vector<std::string> where_;
};

}  // namespace

AvroSchema AvroSchema::Parse(std::string_view text, const std::vector<Reference>& references) {
  auto types = std::make_shared<std::deque<AvroType>>();
  AvroParser parser(*types);
  std::set<std::string_view> parsed;  // Several names may refer to one text.
  for (const Reference& reference : references) {
    try {
      if (parsed.insert(reference.text).second) parser.Parse(Json::Parse(reference.text), "");
    } catch (const Error& error) {
      Fail(ErrorCode::kInvalid, "reference {}: {}", reference.name, error.what());
    }
  }
  AvroSchema schema;
  schema.root_ = parser.Parse(Json::Parse(text), "");
  schema.types_ = std::move(types);
  return schema;
}

}  // namespace weir::schema
