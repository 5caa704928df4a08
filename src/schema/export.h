#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schema/contract.h"

// Writes down what is known of feeds, as a contract or as a schema.
namespace weir::schema {

struct KnownField {
  FieldPath path;
  std::vector<std::string> json_types;  // As JSON Schema names them, without null. None if unknown.
  ContractField::Type type = ContractField::Type::kAny;
  std::string date_pattern;  // As TimeFormat::FromJava takes it; empty for RFC 3339.
  bool always_present = false;
  bool nullable = true;
  bool sensitive = false;
  bool deprecated = false;
  std::vector<std::string> values;  // All that were seen, if they are few.
  std::string description;
};

struct KnownFeed {
  std::string name;
  std::string description;
  std::vector<KnownField> fields;  // With every field's parent.
  std::optional<Duration> every;
};

struct ContractHeading {
  std::string id;
  std::string purpose;
  std::string owner;
};

Json WriteOdcs(const ContractHeading& heading, const std::vector<KnownFeed>& feeds);  // Version 3.1.0.
Json WriteJsonSchema(const KnownFeed& feed);                                          // Draft 2020-12.
std::string ToYaml(const Json& document);                                             // Of an object.

}  // namespace weir::schema
