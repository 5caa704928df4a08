#pragma once

#include "detect/checks/checks.h"

namespace weir::detect {

struct FeedChecks {
  Checks all;                    // The same options give the same order.
  std::vector<FieldPath> named;  // By its rules, metrics and `segment_by`.
};

FeedChecks ChecksOfFeed(const Options& options);

}  // namespace weir::detect
