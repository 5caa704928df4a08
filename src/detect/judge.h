#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "detect/detectors/registry.h"
#include "detect/memory.h"

namespace weir::detect {

// Every change that a run of records shows, new or not.
struct Detection {
  const profile::Profile* raw = nullptr;
  std::optional<profile::Profile> restored;  // If fields were renamed: with their values back in place.
  std::shared_ptr<const RowTable> rows;      // Of `raw`, if it has a sample.
  std::vector<Finding> found;
  std::map<FieldPath, FieldSummary> summaries;  // Those that judging happened to need.
  // The run as a whole, if it was judged as one.
  std::optional<BatchSummary> batch;
  Series series = kFileSeries;

  const profile::Profile& view() const { return restored ? *restored : *raw; }
};

double BarFor(size_t fields, Extent extent);

// Runs the detectors of fields. A field with an open change is also held against what it has been since
// that began, so that a second change is found. `now` must outlive the result.
Detection JudgeFields(const Memory& memory, const std::vector<TrackedChange>& changes,
                      const profile::Profile& now, const Context& context);

// A detection without findings, for records that were judged piece by piece.
Detection RestoreOpenRenames(const std::vector<TrackedChange>& changes, const profile::Profile& now);

// Those of `named` that the feed has never had.
std::vector<Finding> FindNeverArrived(const Memory& memory, const profile::Profile& now,
                                      const std::vector<FieldPath>& named);

}  // namespace weir::detect
