#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"
#include "time/time.h"

namespace weir::detect {

enum class ShapeChange : uint8_t { kAbsent, kEmptyArray, kArrayLength, kNesting };
enum class FormatChange : uint8_t { kTime, kNumber, kCase, kText, kGarbled };
enum class LetterCase : uint8_t { kUpper, kLower, kMixed };
enum class ThresholdSide : uint8_t { kAbove, kBelow };

std::string_view Name(ShapeChange change);  // "empty_array"
std::string_view Name(FormatChange change);
std::string_view Name(LetterCase letter_case);
std::string_view Name(ThresholdSide side);

// The old value that each new one stands for, in the order found.
class ValueMapping {
 public:
  struct Entry {
    std::string observed;
    std::string expected;
  };

  void Set(std::string observed, std::string expected);  // Replaces an entry for the same new value.
  bool Contains(std::string_view observed) const;
  const std::vector<Entry>& entries() const { return entries_; }
  bool empty() const { return entries_.empty(); }

 private:
  std::vector<Entry> entries_;
};

// How a file is laid out, in the terms of a repair's `layout` step.
struct LayoutSettings {
  std::string format;
  std::string encoding;
  std::optional<bool> byte_order_mark;
  std::optional<bool> crlf;
  std::optional<bool> decimal_comma;
  std::optional<std::string> wrapper;  // Empty for a document that has none.
  std::string delimiter;
  std::vector<std::string> columns;
};

struct UnreadableRecord {
  uint64_t line = 0;
  std::string reason;
};

// What was measured about a change, which a repair is drafted from. A member that is unset, empty or a plain
// `false` is not known or does not apply. docs/findings.md lists the members by kind of finding, and
// detail.cpp has each one's key in JSON.
struct Detail {
  std::optional<double> share;    // Of the batch's values that changed, from 0 to 1.
  std::optional<uint64_t> count;  // Of records or segments.
  std::optional<double> ratio;    // Of a volume or a size to the usual one.

  bool adopted = false;          // It only says that an earlier warning has become the normal.
  bool excused = false;          // The feed's calendar has the day, so no setting raises its severity.
  bool holds_sensitive = false;  // The field, or a renamed one's new path, has a sensitive field's values.

  // Names.
  std::optional<double> similarity;        // Of a renamed field's values to its old ones.
  std::optional<FieldPath> in_its_place;   // The CSV column that stands where the old one stood.
  std::optional<FieldPath> collides_with;  // Differs from a new field only in letter case.
  std::optional<FieldPath> partner;        // In a swap.
  bool never_arrived = false;              // The configuration names the field, and no record has had it.
  std::vector<std::string> products;       // If any, only these miss a removed field.

  // Shapes and types.
  std::optional<ShapeChange> change;
  std::optional<Json::Type> expected_type;
  std::optional<Json::Type> observed_type;
  std::optional<int64_t> decimals;  // If every old value had that many.

  // Units.
  std::optional<double> factor;          // observed = expected × factor
  std::optional<double> offset;          // + offset. For a shifted time, in seconds.
  std::optional<double> threshold;       // A size between the old values and the new, if they don't overlap.
  std::optional<ThresholdSide> changed;  // Where the new values lie.
  std::string expected_unit;
  std::string observed_unit;

  // Formats.
  std::optional<FormatChange> format;
  std::string expected_format;  // A strftime pattern, or "epoch_s" and its like.
  std::string observed_format;
  bool ambiguous = false;  // The order of day and month is a guess.
  std::optional<LetterCase> expected_case;
  std::string trait;  // What texts gained or lost, in words.

  std::optional<uint64_t> length;  // In characters, that texts are cut at.

  // Values from the feed. EraseValues must cover each.
  std::string example;
  std::string expected_example;
  std::string observed_example;
  std::string value;  // That a field is stuck at, or that stands for no value.
  std::optional<std::vector<std::string>> new_values;
  std::optional<std::vector<std::string>> gone_values;
  ValueMapping mapping;
  std::vector<std::string> common_values;  // Those that the wording quotes and that may leave in an alert.

  // Empties and zeros.
  std::optional<double> expected_rate;
  std::optional<double> observed_rate;
  std::optional<bool> were_empty;  // The zeros or placeholders stand where empties did.
  std::optional<bool> had_zeros;   // True zeros came before.
  std::optional<Time> last;        // When a stale field or feed last had data.

  // Whole batches.
  std::optional<std::string> repeats;  // The name of the earlier batch that had these rows.
  bool breaks_loaders = false;  // Weir reads the new layout alike, but a loader of the same bytes would not.
  std::optional<LayoutSettings> expected_layout;
  std::optional<LayoutSettings> observed_layout;
  std::optional<std::vector<UnreadableRecord>> records;  // The first few.

  // Rules, contracts and segments.
  std::optional<uint64_t> unchecked;  // Records on which the rule gave no answer.
  std::string record_sql;             // The rule, if it is about single records.
  std::string contract;               // Its file's name.
  std::optional<std::string> clause;
  std::optional<FieldPath> segment_by;
  std::optional<std::vector<std::string>> segments;  // Unset if `segment_by` is sensitive.

  // A change whose share was not measured concerns every value.
  double ShareOrAll() const { return share.value_or(1); }
  void EraseValues();
};

Json ToJson(const LayoutSettings& settings);
Json ToJson(const Detail& detail);  // Null if nothing is known.
// Passes over keys that it does not know, and over names, paths and times that make no sense: an erasure may
// have written over any text.
Detail DetailFromJson(const Json& json);

}  // namespace weir::detect
