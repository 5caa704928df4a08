#pragma once

#include <cstdint>
#include <string>
#include <unordered_set>

#include "base/json.h"
#include "expr/plan.h"
#include "expr/value.h"

namespace weir::expr {

// The running state of one aggregate call. Those of separate batches merge.
struct PartialAggregate {
  double count = 0;  // Of the values taken in; for count(distinct), of the different ones.
  double sum = 0;
  Json extreme;          // For min and max.
  bool unknown = false;  // count(distinct) met more values than it keeps.

  // Distinct counts add up, as if no value were in both.
  void Merge(Fold fold, const PartialAggregate& other);
  Value Result(Fold fold) const;  // Its text lasts as long as this.

  Json Save() const;
  static PartialAggregate Load(const Json& saved);
};

// Builds a PartialAggregate. NULL is skipped, and so is text that is no number where one is needed.
class Accumulator {
 public:
  static constexpr size_t kMaxDistinct = 2'000'000;

  explicit Accumulator(Fold fold) : fold_(fold) {}

  void Add(const Value& value);
  PartialAggregate Finish() const;

 private:
  Fold fold_;
  PartialAggregate partial_;
  double lost_ = 0;       // What rounding has taken from partial_.sum so far.
  double magnitude_ = 0;  // The sum of absolute values.
  std::unordered_set<uint64_t> seen_;
};

}  // namespace weir::expr
