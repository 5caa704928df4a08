#pragma once

#include <memory>
#include <span>
#include <vector>

#include "profile/copy_counter.h"
#include "profile/profile.h"
#include "profile/row_sample.h"
#include "record/reader.h"

namespace weir::profile {

class FieldCounter;

// What to measure besides each field by itself.
struct Extras {
  std::vector<FieldPath> key;
  size_t sampled_rows = 0;

  bool operator==(const Extras&) const = default;
};

// Builds the profile of records from one reader, which must outlive it. The same records always give
// the same profile.
class Profiler {
 public:
  explicit Profiler(record::Reader& reader, const Extras& extras = {});
  ~Profiler();

  void Add(const record::Record& record);
  void Add(const record::Block& block, record::Stretch rows);
  // Counts some cells of a record that is not itself counted.
  void AddCells(std::span<const record::Cell> cells, uint64_t line);
  uint64_t seen() const { return profile_.records + profile_.unreadable; }
  Profile Finish();  // Call once.

 private:
  FieldCounter& CounterOf(record::FieldId field) {
    return field < counters_.size() && counters_[field] ? *counters_[field] : AddCounter(field);
  }
  FieldCounter& AddCounter(record::FieldId field);
  void AddRow(const record::Fingerprint& row);
  void SampleRows(const record::Block& block, record::Stretch rows);
  uint64_t LineOf(uint64_t ordinal) const;

  record::Reader& reader_;
  Profile profile_;
  std::vector<std::unique_ptr<FieldCounter>> counters_;  // By FieldId.
  std::vector<uint64_t> lines_;                          // Of the first records.
  uint64_t row_limit_ = UINT64_MAX;                      // Larger hashes are not among the smallest.
  bool columnar_;
  std::vector<uint64_t> row_shapes_;  // These two are of a block's rows.
  std::vector<uint64_t> row_keys_;
  CopyCounter keys_;
  std::shared_ptr<RowSample> sample_;
};

// The rest of a reader's records, or the next `limit`.
Profile ProfileRecords(record::Reader& reader, uint64_t limit = UINT64_MAX);
// These rows of the profile's sample, by their places in it.
Profile ProfileRows(const Profile& whole, const std::vector<size_t>& rows);

// A value's hash and worth, as a profile's `values` and `sample` have them.
Sample Identify(std::string_view text);
// Quicker, for a cell's text that is not empty. A time gets no worth.
Sample IdentifyPadded(std::string_view text);
uint32_t HashOfNumber(double number);

// The days since 1970 of a time, or of a number that could be one, between the years 1990 and 2100.
std::optional<int64_t> DayOf(const record::Cell& cell);
std::optional<int64_t> DayOf(const record::Block& block, const record::Column& column, uint32_t slot);

// The class of one cell, as a profile counts it.
Class Classify(const record::Cell& cell);

}  // namespace weir::profile
