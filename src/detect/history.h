#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/ids.h"
#include "detect/clock.h"
#include "detect/statistics.h"
#include "detect/thresholds.h"
#include "profile/profile.h"
#include "time/time.h"

namespace weir::detect {

inline constexpr std::array<double, 5> kQuantiles = {0.1, 0.25, 0.5, 0.75, 0.9};
inline constexpr size_t kMedian = 2;  // Its place among them.

// When a batch or window was, and which.
struct Moment {
  Time time;
  Sequence sequence;
  bool dated = false;  // By its name or its records, and not merely by its arrival.
  std::optional<Time>
      outer;  // By its name or, in a stream, its arrival: a time that its records have no say in.

  int Weekday() const;
  void Transfer(profile::Serializer& serializer);
};

struct ValueCount {
  uint32_t hash = 0;
  uint64_t count = 0;

  void Transfer(profile::Serializer& serializer);
};

// What is kept of one field in one batch, so that the spread between batches can be told.
struct FieldSummary {
  Moment at;
  bool odd = false;  // It raised a finding that soon ended.

  uint64_t slots = 0;
  std::array<uint64_t, profile::kClassCount> classes{};
  uint64_t distinct = 0;
  float variety = 0;               // One over the chance that two of its values are the same.
  float drift = 0;                 // Drift() from the values before it.
  float items = 0;                 // The longest array.
  std::vector<ValueCount> common;  // The commonest values, and then any markers.
  std::vector<uint64_t> traits;    // Empty without text.
  uint32_t time_format = 0;        // The hash of the commonest.
  uint32_t longest = 0;            // Of the sampled texts, in characters.
  uint64_t garbled = 0;
  profile::Tally copies;
  std::optional<ClockSummary> clock;

  uint64_t zeros = 0;
  uint64_t negatives = 0;
  uint64_t padded = 0;
  double sum = 0;
  std::array<double, kQuantiles.size()> quantiles{};
  float level = 0;    // The mean of log10 of the sizes of the numbers that are not zero,
  float scatter = 0;  // their standard deviation,
  float grain = 0;    // and the mean place of their last digit. NaN if most have no set precision.

  std::optional<int> finest;  // The place of the last digit that all but a trace of them have.

  uint64_t numbers() const { return classes[profile::kNumber] + classes[profile::kNumberText]; }
  uint64_t sized() const { return numbers() - zeros; }
  uint64_t scalars() const;
  uint64_t filled() const { return scalars() + classes[profile::kArray] + classes[profile::kObject]; }
  uint64_t present() const { return filled() + classes[profile::kNull] + classes[profile::kEmpty]; }
  uint64_t missing() const { return slots > filled() ? slots - filled() : 0; }
  uint64_t CountOf(uint32_t hash) const;  // Zero unless it is in `common`.
  void Transfer(profile::Serializer& serializer);
};

FieldSummary Summarize(const profile::FieldProfile& field);
// The place of the last digit of all but this share of the numbers: -2 for cents. Nothing without numbers.
std::optional<int> FinestGrain(const profile::FieldProfile& field, double but);

// Those that stand for the usual: odd ones count only once there have been several.
template <typename T>
std::vector<const T*> UsualOnes(const std::vector<T>& all) {
  size_t odd = 0;
  for (const T& one : all) odd += one.odd ? 1 : 0;
  std::vector<const T*> usual;
  usual.reserve(all.size());
  for (const T& one : all) {
    if constexpr (requires { one.excused; }) {
      if (one.excused) continue;
    }
    if (!one.odd || odd > 1) usual.push_back(&one);
  }
  return usual;
}

// One field's value in one of a feed's latest sound records. Fields keep the same records where they can,
// so that they can be put side by side again.
struct RowValue {
  uint32_t batch = 0;  // A hash.
  uint32_t row = 0;
  uint32_t hash = 0;
  double number = 0;  // As in profile::Sample.

  uint64_t record() const { return uint64_t{batch} << 32 | row; }
  void Transfer(profile::Serializer& serializer);
};

// How a field was over some weeks, kept while its latest batches move on.
struct Anchor {
  Time since;
  uint32_t age = 0;   // In batches.
  float missing = 0;  // The highest share of them.
  float level = 0;    // NaN unless it was steady.

  void Transfer(profile::Serializer& serializer);
};

// What one field is known to look like.
struct FieldHistory {
  profile::FieldProfile all;         // Of its whole life. Its sample holds the latest values.
  std::vector<FieldSummary> recent;  // Oldest first.
  bool latecomer = false;            // The feed had records before it.
  std::vector<RowValue> rows;        // Oldest first.

  // The records of the histories that this one replaced, if every one had a value. A new type or unit says
  // nothing against that.
  uint64_t filled_before = 0;
  std::optional<Anchor> anchor;

  bool Has(Sequence sequence) const;
  void Learn(const profile::FieldProfile& field, FieldSummary summary);
  void LearnCounts(const profile::FieldProfile& field);  // For too few records to make a summary.
  void LearnRows(const profile::FieldProfile& field, uint32_t batch);
  void Absorb(const FieldHistory& later, bool odd);
  void Transfer(profile::Serializer& serializer);
};

using FieldHistories = std::map<FieldPath, FieldHistory>;

// The chance that a new value is one that the field never had, after Good and Turing.
double ChanceOfNewValue(const profile::FieldProfile& all);

// Whether its latest values count up, as ids and clocks do.
bool Rises(const profile::FieldProfile& all);

// How far a batch's values lie from the latest ones, from 0 to 1: by their order for numbers and times,
// and by how many are new for text.
double Drift(const FieldHistory& past, const profile::FieldProfile& now);
// The share of `now` that is values which `all` lacks. Neither may have `many_values`.
double ShareUnseen(const profile::FieldProfile& all, const profile::FieldProfile& now);
// The share of its numbers, but for zeros, in decades that have more than `least` of those of `all`.
double ShareInKnownDecades(const profile::FieldProfile& all, const profile::FieldProfile& now, double least);

// What is kept of a whole batch.
struct BatchSummary {
  Moment at;
  bool odd = false;
  bool excused = false;  // By the calendar. It is kept only to notice its rows if they come again.
  std::string name;
  uint64_t records = 0;
  uint64_t bytes = 0;
  uint64_t digest = 0;
  float duplicates = 0;
  uint64_t times = 0;          // Every record came a multiple of so many times.
  float repeated = 0;          // The share of its records that an earlier batch had.
  float changed = 0;           // Where rows repeat, about how many the batch before lacked.
  std::vector<uint32_t> rows;  // The top halves of its smallest record hashes.

  void Transfer(profile::Serializer& serializer);
};

// Whether a file only seems to differ in this side: one of Windows-1252 with no byte beyond ASCII reads as
// UTF-8.
bool PassesFor(const record::Layout& now, std::string_view side);

struct KnownLayout {
  std::string sides;  // record::DescribeLayout, dumped.
  std::vector<std::string> columns;

  void Learn(const record::Layout& now);
  void Transfer(profile::Serializer& serializer);
};

struct Volume {
  Time time;
  uint64_t records = 0;

  void Transfer(profile::Serializer& serializer);
};

struct BatchHistory {
  std::vector<BatchSummary> recent;  // Oldest first.
  std::vector<Volume> volumes;       // Of many more dated batches, for their rhythm.

  void Add(BatchSummary summary);
  void Transfer(profile::Serializer& serializer);
};

BatchSummary Summarize(const profile::Profile& batch, const std::string& name, const Moment& at,
                       const BatchHistory& past);
// The share of `now`'s records that `earlier` had too.
double SharedRows(const BatchSummary& now, const BatchSummary& earlier);

}  // namespace weir::detect
