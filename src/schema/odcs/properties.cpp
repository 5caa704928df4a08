#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "schema/odcs/parse.h"

namespace weir::schema {
namespace {

bool Flag(const Setting& flag) { return flag && flag.AsBool(); }

bool IsSensitive(const Setting& property) {
  const std::string classification =
      property["classification"] ? ToLower(property["classification"].AsString()) : "";
  for (const std::string& tag : property["tags"].AsStrings()) {
    if (ToLower(tag).starts_with("pii") || ToLower(tag) == "sensitive") return true;
  }
  return property["encryptedName"] || !(classification.empty() || classification == "public" ||
                                        classification == "internal" || classification == "none");
}

ContractField::Type ReadType(const Setting& property, const FieldPath& path, Contract& contract) {
  using enum ContractField::Type;
  const Setting logical = property["logicalType"];
  if (!logical) {
    if (property["properties"] || property["items"]) return property["items"] ? kArray : kObject;
    if (property["physicalType"])
      ListUnenforced(property["physicalType"], path, "Weir checks logicalType, and there is none", contract);
    return kAny;
  }
  if (logical.AsString() == "map") return kObject;
  if (logical.AsString() == "vector") return kArray;
  for (int i = 1; i <= static_cast<int>(kArray); ++i) {
    if (Name(static_cast<ContractField::Type>(i)) == logical.AsString())
      return static_cast<ContractField::Type>(i);
  }
  ListUnenforced(logical, path, fmt::format("the standard has no type \"{}\"", logical.AsString()), contract);
  return kAny;
}

// Physical types are so common that one entry stands for them all.
void ListPhysicalType(const Setting& physical, Contract& contract) {
  constexpr std::string_view kWhat = "physicalType, here and further on";
  if (std::ranges::count(contract.unenforced, kWhat, &Unenforced::what) > 0) return;
  contract.unenforced.push_back(
      {physical.line(), std::string(kWhat), "it describes a store; Weir checks logicalType and its options"});
}

void ReadVectorOptions(const Setting& options, ContractField& field, Contract& contract) {
  const bool packed = options["elementType"].AsJson().text() == "binary";
  for (const Setting& option : options.Entries()) {
    if (option.key() == "dimensions" && !packed && option.AsInt() > 0) {
      field.size.min = field.size.max = option.AsInt();
    } else {
      ListUnenforced(option, field.path, "of a vector of numbers, Weir checks only the length", contract);
    }
  }
  if (packed) field.type = ContractField::Type::kAny;
}

void ExpectKeys(const Setting& property, const FieldPath& path, Contract& contract) {
  for (const std::string& name : property["logicalTypeOptions"]["required"].AsStrings()) {
    const FieldPath child = PropertyPath(property, path, name);
    auto field = std::ranges::find(contract.fields, child, &ContractField::path);
    if (field == contract.fields.end()) field = contract.fields.insert(field, {.path = child});
    field->expected = true;
  }
}

void ReadProperty(const Setting& property, const FieldPath& path, Contract& contract) {
  ListUnknownKeys(
      property, path,
      "id name physicalName physicalType logicalType logicalTypeOptions description businessName tags "
      "customProperties "
      "authoritativeDefinitions primaryKey primaryKeyPosition required unique partitioned "
      "partitionKeyPosition "
      "classification encryptedName transformSourceObjects transformLogic transformDescription examples "
      "criticalDataElement relationships quality properties items enum map deprecated synonyms semanticType",
      contract);
  if (contract.Find(path) != nullptr) property.Refuse(fmt::format("`{}` is declared twice", path.str()));
  ContractField field{.path = path,
                      .type = ReadType(property, path, contract),
                      .required = Flag(property["required"]),
                      .sensitive = IsSensitive(property)};
  if (property["physicalType"] && field.type != ContractField::Type::kAny)
    ListPhysicalType(property["physicalType"], contract);
  if (property["logicalType"].AsJson().text() == "vector") {
    ReadVectorOptions(property["logicalTypeOptions"], field, contract);
  } else {
    ReadTypeOptions(property["logicalTypeOptions"], field, contract);
  }
  for (const Setting& custom : property["customProperties"].Items()) {
    if (custom["property"].AsJson().text() == kAlwaysPresent) field.expected = Flag(custom["value"]);
  }
  const bool object = field.type == ContractField::Type::kObject;
  contract.fields.push_back(std::move(field));

  if (Flag(property["unique"])) AddUniqueness({path}, "unique", contract);
  if (property["items"]) ReadProperty(property["items"], path.Items(), contract);
  if (const Setting map = property["map"]) {
    ReadProperty(map.Require("value"), path.Values(), contract);
    if (map["key"]) ListUnenforced(map["key"], path, "Weir checks a map's values only", contract);
  }
  if (property["enum"]) AddEnumeration(property["enum"], path, contract);
  ReadProperties(property, path, contract);
  if (object) ExpectKeys(property, path, contract);
  ReadQuality(property, path, contract);
}

}  // namespace

void ReadProperties(const Setting& owner, const FieldPath& path, Contract& contract) {
  std::vector<FieldPath> key;
  for (const Setting& property : owner["properties"].Items()) {
    const FieldPath child = path.Key(PhysicalName(property));
    ReadProperty(property, child, contract);
    if (!Flag(property["primaryKey"])) continue;
    if (path.is_root()) {
      key.push_back(child);
    } else {
      ListUnenforced(property["primaryKey"], child, "only a key of the record itself is checked", contract);
    }
  }
  if (!key.empty()) AddUniqueness(std::move(key), "primaryKey", contract);
  if (owner["relationships"])
    ListUnenforced(owner["relationships"], path, "Weir does not look values up in other data", contract);
}

}  // namespace weir::schema
