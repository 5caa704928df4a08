#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json.h"

namespace weir::detect {

// What one segment usually brings. A period is a batch, or a window of a stream.
struct SegmentHistory {
  // How a field has behaved in this segment.
  struct Column {
    int full = 0;            // Periods in a row in which every record had a value.
    int dark = 0;            // Periods in a row, since then, in which none had.
    int64_t dark_rows = 0;   // The records in those.
    int64_t dark_since = 0;  // The first of them.
  };

  static constexpr size_t kPeriods = 56;
  static constexpr int kPeriodsToLearn = 7;

  std::vector<int64_t> rows;  // By period, oldest first, up to the last in which it came.
  int64_t absent = 0;         // Periods since then.
  int64_t last_period = 0;
  int64_t last_sequence = 0;
  std::string last_batch;
  std::vector<Column> columns;

  // Whether an absence of so many periods is more than chance, with `segments` being tracked.
  bool IsOverdue(int64_t periods, size_t segments) const;
  // The fewest and the most rows of a period in which it came.
  std::pair<int64_t, int64_t> Range() const;

  // An absence that was reported is not learned as a usual gap.
  void AddPeriod(int64_t count, bool was_overdue);

  Json Save() const;
  static SegmentHistory Load(const Json& saved);
};

}  // namespace weir::detect
