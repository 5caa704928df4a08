#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/setting.h"
#include "schema/json_schema.h"
#include "schema/outline.h"
#include "schema/pattern.h"
#include "time/format.h"

// The Open Data Contract Standard 3.x, as far as it bears on records. See docs/contracts.md.
namespace weir::schema {

struct ContractField {
  enum class Type { kAny, kString, kDate, kTimestamp, kTime, kNumber, kInteger, kBoolean, kObject, kArray };

  FieldPath path;
  Type type = Type::kAny;
  bool required = false;  // Neither absent nor null, wherever its parent is there.
  bool expected = false;  // May be null but not absent.
  bool sensitive = false;

  SizeLimits size;  // Characters, items or properties.
  bool unique_items = false;
  std::optional<Pattern> pattern;
  std::string format;  // email, uuid, ...
  std::optional<Pattern> format_pattern;
  std::optional<NumberBound> minimum;  // For dates and times, in milliseconds.
  std::optional<NumberBound> maximum;
  std::optional<long double> multiple_of;
  std::optional<TimeFormat> date_format;
  Zone default_zone;  // Of a timestamp that is written without one.
  std::optional<bool> zoned;

  bool temporal() const { return type == Type::kDate || type == Type::kTimestamp || type == Type::kTime; }
};

std::string_view Name(ContractField::Type type);  // "timestamp"; empty for kAny.

// A rule of the standard's library. `unique` and primary keys are duplicateValues rules too.
struct QualityRule {
  enum class Metric { kNullValues, kMissingValues, kInvalidValues, kDuplicateValues, kRowCount };

  std::string name;  // Unique in its contract.
  Metric metric = Metric::kRowCount;
  std::vector<FieldPath> fields;  // None for kRowCount; several only for kDuplicateValues.
  std::vector<Json> values;       // The missing ones, or the valid ones.
  std::optional<Pattern> pattern;
  bool percent = false;
  std::optional<NumberBound> low;
  std::optional<NumberBound> high;
  bool outside = false;  // The measure must not lie between the bounds.
  std::string demand;    // "at most 5%"
  std::string severity;  // "breaking", "warning" or "info"

  bool Allows(double measure) const;
};

std::string_view Name(QualityRule::Metric metric);  // "nullValues"

// A clause that Weir reads and does not check.
struct Unenforced {
  int line = 0;
  std::string what;
  std::string why;
};

// What a contract says about one of its schema objects.
struct Contract {
  std::string file;
  std::string digest;                 // Of the file's text.
  std::string object;                 // Empty for a contract with no schema.
  std::vector<ContractField> fields;  // Parents first.
  std::vector<QualityRule> rules;
  std::optional<Duration> frequency;
  std::optional<Duration> latency;
  std::optional<FieldPath> latency_field;
  std::vector<std::string> owners;
  std::vector<Unenforced> unenforced;

  const ContractField* Find(const FieldPath& path) const;
};

// The names of a contract's schema objects. Like ParseContract, it throws Error(kInvalid) with the line.
std::vector<std::string> ContractObjects(std::string_view text, const std::string& file);
// `object` is a schema object's name or physical name, and may be empty if there is at most one.
Contract ParseContract(std::string_view text, const std::string& file, const std::string& object);
std::vector<Contract> ParseEveryObject(std::string_view text, const std::string& file);  // At least one.

// {file, object, owners, enforced: [{field, clause}], unenforced: [{line, what, why}]}
Json ToJson(const Contract& contract);

// A value that is not null, as a reader gives it.
struct ContractValue {
  Json::Type type = Json::Type::kString;
  std::string_view text;
  size_t size = 0;      // Of an array or object.
  bool typed = true;    // False in CSV, where every value is text.
  bool binary = false;  // Avro or Protobuf, where the schema and not the spelling makes a date.
};

// What is checked of each value, besides `required` and `uniqueItems`.
enum class Clause { kType, kSize, kPattern, kFormat, kRange, kMultiple, kZone };
inline constexpr size_t kClauseCount = 7;

std::optional<Clause> FirstBroken(const ContractField& field, const ContractValue& value);
std::string_view Name(Clause clause);  // "range"
std::string Demand(const ContractField& field, Clause clause);
struct Moment {
  Time time;  // On 1970-01-01 for a time of day.
  bool zoned = false;
};

// RFC 3339 as ParseTime takes it, or only its time of day if that is the field's type.
std::optional<WrittenTime> ReadIsoTime(const ContractField& field, std::string_view text);
// "at least 18"; empty if there is none.
std::optional<Moment> MomentOf(const ContractField& field, const ContractValue& value);

// Why records that follow a schema may break the contract's fields, types or `required`.
struct Shortfall {
  FieldPath field;
  bool breaking = true;  // Otherwise the schema allows a breach, and the data may never show one.
  std::string message;
};
std::vector<Shortfall> Shortfalls(const Contract& contract, const Outline& schema);

}  // namespace weir::schema
