#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "detect/observer.h"

namespace weir::detect {

inline constexpr size_t kMaxSegments = 2000;

// One segment's records, and the values that they have in each column.
struct SegmentRows {
  int64_t rows = 0;
  std::vector<int64_t> filled;

  int64_t Filled(size_t column) const { return column < filled.size() ? filled[column] : 0; }
};

struct SegmentCounts : Observation {
  size_t Bytes() const override;

  std::map<std::string, SegmentRows> segments;
  std::vector<FieldPath> columns;  // In the order in which the batch showed them.
  bool overflowed = false;         // It has more than kMaxSegments.
};

// Its observations are SegmentCounts. With `hashed`, a segment's name is a digest of its value.
std::unique_ptr<Observer> MakeSegmentObserver(const FieldPath& field, bool hashed);

}  // namespace weir::detect
