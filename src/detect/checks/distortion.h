#pragma once

#include <optional>
#include <string>
#include <vector>

#include "detect/finding.h"
#include "expr/aggregate.h"

namespace weir::detect {

// A metric's partial aggregates over some batches.
struct MetricTotals {
  double batches = 0;
  double records = 0;
  std::vector<expr::PartialAggregate> seen;
  // For each of its fields: had that one been null.
  std::vector<std::vector<expr::PartialAggregate>> without;

  void Add(const expr::Aggregate& metric, const MetricTotals& more);
};

struct MetricEstimate {
  std::optional<double> observed;
  std::optional<double> expected;
  std::string basis;  // How `expected` was found, or why it could not be.
};

// What the metric would have been over `affected` without the findings, judging by `before`.
MetricEstimate EstimateMetric(expr::Aggregate& metric, const std::vector<Finding>& findings,
                              const MetricTotals& before, const MetricTotals& affected);

}  // namespace weir::detect
