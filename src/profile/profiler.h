#pragma once

#include <memory>
#include <vector>

#include "profile/profile.h"
#include "record/reader.h"

namespace weir::profile {

class FieldCounter;

// Builds the profile of records from one reader, which must outlive it. The same records always give
// the same profile.
class Profiler {
 public:
  explicit Profiler(record::Reader& reader);
  ~Profiler();

  void Add(const record::Record& record);
  uint64_t seen() const { return profile_.records + profile_.unreadable; }
  Profile Finish();  // Call once.

 private:
  void AddRow(std::string_view raw);
  uint64_t LineOf(uint64_t ordinal) const;

  record::Reader& reader_;
  bool typed_ = true;
  Profile profile_;
  std::vector<std::unique_ptr<FieldCounter>> counters_;  // By FieldId.
  std::vector<uint64_t> lines_;                          // Of the first records.
  uint64_t row_limit_ = UINT64_MAX;                      // Larger hashes are not among the smallest.
};

// The rest of a reader's records, or the next `limit`.
Profile ProfileRecords(record::Reader& reader, uint64_t limit = UINT64_MAX);

// A value's hash and worth, as a profile's `values` and `sample` have them.
Sample Identify(std::string_view text);
uint32_t HashOfNumber(double number);

// The class of one cell, as a profile counts it.
Class Classify(const record::Cell& cell);

}  // namespace weir::profile
