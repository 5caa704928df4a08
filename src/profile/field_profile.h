#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "profile/number.h"
#include "profile/text_traits.h"
#include "time/recognize.h"

namespace weir::profile {

class Serializer;

inline constexpr size_t kMaxValues = 128;        // Distinct values that one pass counts exactly.
inline constexpr size_t kMaxMergedValues = 256;  // And that merged profiles do.
inline constexpr size_t kMaxSample = 256;
inline constexpr size_t kMaxTimeFormats = 8;
inline constexpr size_t kMaxNotedValues = 8;   // Of markers, and of frequent values.
inline constexpr size_t kMaxValueBytes = 120;  // Longer values are kept as a hash alone.

// What a value is, by its type and by what it spells.
enum Class : uint8_t {
  kNull,
  kEmpty,
  kBool,
  kNumber,
  kNumberText,
  kTime,
  kText,
  kArray,
  kObject,
  kClassCount
};

// How often something occurred, and on which line first.
struct Occurrences {
  uint64_t count = 0;
  uint64_t line = 0;

  void Add(uint64_t more, uint64_t at) {
    if (count == 0) line = at;
    count += more;
  }
  void Merge(const Occurrences& other) { Add(other.count, other.line); }
  void Transfer(Serializer& serializer);
};

// How many of some values that were looked at had a property.
struct Tally {
  uint64_t hits = 0;
  uint64_t of = 0;

  void Merge(const Tally& other) { *this = {hits + other.hits, of + other.of}; }
  void Transfer(Serializer& serializer);
};

// The lowest or the highest number, and its ties.
struct Extreme {
  double number = 0;
  Occurrences occurrences;

  void Transfer(Serializer& serializer);
};

struct Range {
  uint32_t low = std::numeric_limits<uint32_t>::max();
  uint32_t high = 0;

  void Add(uint32_t value) {
    low = value < low ? value : low;
    high = value > high ? value : high;
  }
  void Merge(const Range& other);
  bool fixed() const { return low == high; }
};

// The non-zero numbers of one decade and one count of significant digits.
struct Magnitude {
  int decade = 0;
  int digits = 0;
  Occurrences occurrences;
  double low = 0;  // Absolute values.
  double high = 0;

  int grain() const { return decade - digits + 1; }  // The place of the last digit: -2 for 0.47.
  void Transfer(Serializer& serializer);
};

struct SeenTimeFormat {
  std::string pattern;  // As in TimeText.
  TimeStyle style;
  Occurrences occurrences;
  std::string example;

  void Transfer(Serializer& serializer);
};

// A distinct value. Numbers count by what they are worth, so 1 and 1.0 are one value.
struct Value {
  uint32_t hash = 0;
  Occurrences occurrences;
  std::string text;  // Empty if it is too long or not to be shown.

  void Transfer(Serializer& serializer);
};

struct Sample {
  uint32_t hash = 0;
  uint32_t length = 0;  // In characters. Zero if it was not measured.
  uint64_t line = 0;
  uint64_t rank = 0;  // How many values came before it.
  double number = 0;  // For a time, its seconds since 1970. NaN for other text.

  void Transfer(Serializer& serializer);
};

// What one field held over a run of records, in bounded space. Counts are exact.
struct FieldProfile {
  bool typed = true;   // False for CSV, where a number and its digits as text are the same thing.
  uint64_t slots = 0;  // How often it could have been there: the objects that are its parent.
  std::array<Occurrences, kClassCount> classes{};
  uint64_t absent_line = 0;  // Of the first record without it, if that is known.
  Occurrences absent_tail;   // The last records, if none of them had it.
  Occurrences missing_tail;  // The last records, if none of them had a value.
  Occurrences spelt_null;    // Of the nulls, those written as NA or the like.

  Occurrences zeros;
  Occurrences negatives;
  Occurrences padded;
  Range padded_width;  // In characters. Unset while no such number has been measured.
  double sum = 0;
  Range decimals;
  std::vector<Magnitude> magnitudes;  // By decade, then digits.
  Extreme lowest{.number = std::numeric_limits<double>::infinity()};
  Extreme highest{.number = -std::numeric_limits<double>::infinity()};
  Tally through_double;  // Of the sampled whole numbers that are too long for a double, those that one gives.

  std::vector<SeenTimeFormat> times;

  std::array<Occurrences, kTraitCount> traits{};  // Of kText values, as is the rest of this group.
  Range length;
  uint64_t text_bytes = 0;
  std::string text_example;

  // The scalars that were searched for the next two. A stored baseline may have more than those.
  uint64_t searched = 0;
  std::vector<Value> markers;  // See markers.h. The times of one day count as one.
  Occurrences garbled;         // See base/garbling.h.

  Range items;  // Of arrays.
  Occurrences empty_arrays;

  bool many_values = false;   // Too many to list, so `values` is empty.
  std::vector<Value> values;  // By hash.
  std::vector<Value>
      frequent;  // With `many_values`: those that the sample repeats. Their counts are estimates.
  Tally copies;  // With `many_values`: of a sample, the values that repeat an earlier one.
  std::vector<Sample> sample;  // Of its scalars, spread evenly, in their order.

  uint64_t count(Class of) const { return classes[of].count; }
  uint64_t numbers() const { return count(kNumber) + count(kNumberText); }
  uint64_t scalars() const { return count(kBool) + numbers() + count(kTime) + count(kText); }
  uint64_t filled() const { return scalars() + count(kArray) + count(kObject); }
  uint64_t present() const { return filled() + count(kNull) + count(kEmpty); }
  uint64_t absent() const { return slots > present() ? slots - present() : 0; }
  uint64_t missing() const { return slots > filled() ? slots - filled() : 0; }
  uint64_t FirstLine() const;         // Where it is first present.
  uint64_t FirstMissingLine() const;  // Where it first has no value.
  Class MainClass() const;            // The commonest among values; kNull without any.
  const Value* FindValue(uint32_t hash) const;
  const std::vector<Value>& Common() const { return many_values ? frequent : values; }
  Tally Copies() const { return many_values ? copies : Tally{scalars() - values.size(), scalars()}; }
  // Exact up to kMaxValues; beyond that, a lower bound.
  size_t Distinct() const;
  // The sampled numbers, or times, in rising order. The first call sorts, so it is not thread-safe.
  const std::vector<double>& SortedNumbers() const;
  mutable std::optional<std::vector<double>> sorted;  // Its result. Reset it when `sample` changes.

  // As if `later` had been read in the same pass.
  void Merge(const FieldProfile& later);
  void MergeCounts(const FieldProfile& later);                       // Leaves the sample as it is.
  void Redact(const std::function<bool(std::string_view)>& hidden);  // Drops the text of those values.
  void Transfer(Serializer& serializer);
};

// Keeps `size` of the samples, spread evenly.
void Thin(std::vector<Sample>& sample, size_t size);

}  // namespace weir::profile
