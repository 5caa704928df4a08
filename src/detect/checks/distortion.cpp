#include "detect/checks/distortion.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "detect/checks/check_support.h"
#include "expr/place.h"

namespace weir::detect {
namespace {

using expr::Fold;
using Partials = std::vector<expr::PartialAggregate>;

// A sum of nothing counts as 0 here, as it does on a dashboard.
std::optional<double> MetricValue(expr::Aggregate& metric, Partials partials) {
  for (size_t i = 0; i < partials.size(); ++i) {
    if (metric.terms()[i].fold == Fold::kSum) partials[i].count = std::max(partials[i].count, 1.0);
  }
  const expr::Value value = metric.Result(partials).AsNumber();
  return value.is_null() ? std::nullopt : std::optional(value.real);
}

// Whether the expression is a + b * field, tried at a few values. Then a factor on the field is the
// same factor on its part of a sum.
bool IsLinearIn(const expr::Expression& original, const FieldPath& field) {
  if (original.fields().size() == 1 && original.sql() == expr::SqlName(field)) return true;
  expr::Expression expression = original;
  const auto at = [&](double x) {
    Json record;
    for (const FieldPath& path : expression.fields()) {
      Json* node = &record;
      for (const FieldPath::Step& step : path.steps()) {
        Json* child = step.kind == FieldPath::Step::Kind::kItems
                          ? (node->items().empty() ? &node->Push(Json()) : &node->items()[0])
                          : node->Find(step.key);
        node = child != nullptr ? child : &node->Set(step.key, Json());
      }
      *node = path == field ? x : 3.0;
    }
    const Json value = expression.Evaluate(record);
    return value.is_number() ? value.AsDouble() : std::nan("");
  };
  const double slope = at(2) - at(1);
  const auto on_line = [&](double x) {
    return std::abs(at(x) - at(1) - slope * (x - 1)) <= 1e-9 * std::abs(slope * x);
  };
  return slope != 0 && on_line(1001) && on_line(1e9 + 1) && on_line(-7);
}

// What the findings mean for one metric.
struct Causes {
  std::vector<size_t> dark;                       // Indexes of its fields.
  std::vector<std::pair<size_t, double>> scaled;  // With their factors.
  std::vector<FieldPath> changed;                 // Every field of its that is in doubt.
  bool rows = false;                              // Records are missing or doubled.

  bool only(size_t count) const { return !rows && count == changed.size(); }
};

bool ChangesRows(const Finding& finding) {
  return !finding.field && (finding.kind == Kind::kVolumeChanged || finding.kind == Kind::kDuplicates ||
                            finding.kind == Kind::kSegmentMissing || finding.kind == Kind::kUnreadable);
}

// "47.50" and 47.5 are one number to SQL, so such a change leaves a metric as it was.
bool ReadsTheSame(const Finding& finding, const MetricTotals& affected, size_t field) {
  if (finding.kind == Kind::kFieldAdded || finding.kind == Kind::kCheckFailed) return true;
  const auto same = [](const expr::PartialAggregate& a, const expr::PartialAggregate& b) {
    return a.sum == b.sum && a.count == b.count;
  };
  const Partials& without = affected.without[field];
  return finding.kind == Kind::kTypeChanged && finding.detail.expected_type != Json::Type::kBool &&
         !std::equal(without.begin(), without.end(), affected.seen.begin(), same);
}

Causes FindCauses(const expr::Aggregate& metric, const std::vector<Finding>& findings,
                  const MetricTotals& affected) {
  Causes causes;
  causes.rows = std::any_of(findings.begin(), findings.end(), ChangesRows);
  for (size_t i = 0; i < metric.fields().size(); ++i) {
    bool changed = false;
    bool dark = false;
    double factor = 0;
    for (const Finding& finding : findings) {
      if (!AnyOverlap(finding.Fields(), {metric.fields()[i]}) || ReadsTheSame(finding, affected, i)) continue;
      changed = true;
      dark |= IsDarkness(finding) || finding.kind == Kind::kWentZero || finding.kind == Kind::kShapeChanged ||
              finding.kind == Kind::kNullRateChanged || finding.kind == Kind::kPlaceholder;
      if (finding.kind == Kind::kUnitChanged && !finding.detail.offset &&
          finding.detail.ShareOrAll() >= 0.999) {
        factor = finding.detail.factor.value_or(0);
      }
    }
    if (changed) causes.changed.push_back(metric.fields()[i]);
    if (dark) causes.dark.push_back(i);
    if (!dark && factor != 0) causes.scaled.emplace_back(i, factor);
  }
  return causes;
}

// The parts of several fields are taken to add up.
Partials WithoutFields(const MetricTotals& totals, const std::vector<size_t>& fields) {
  Partials partials = totals.without[fields[0]];
  for (size_t i = 1; i < fields.size(); ++i) {
    for (size_t term = 0; term < partials.size(); ++term) {
      const expr::PartialAggregate& without = totals.without[fields[i]][term];
      partials[term].sum -= totals.seen[term].sum - without.sum;
      partials[term].count -= totals.seen[term].count - without.count;
      const bool nothing_left = std::abs(partials[term].sum) < 1e-12 * std::abs(totals.seen[term].sum);
      if (partials[term].count <= 0 || nothing_left) partials[term].sum = 0;
      partials[term].count = std::max(partials[term].count, 0.0);
    }
  }
  return partials;
}

// The dark fields are taken to move the metric by the same factor as they did before.
std::optional<double> ExpectFromShare(expr::Aggregate& metric, const std::vector<size_t>& dark,
                                      const MetricTotals& before, const MetricTotals& affected) {
  const std::optional<double> whole = MetricValue(metric, before.seen);
  const std::optional<double> rest = MetricValue(metric, WithoutFields(before, dark));
  const std::optional<double> rest_now = MetricValue(metric, WithoutFields(affected, dark));
  if (!whole || !rest || !rest_now || !(*whole * *rest > 0)) return std::nullopt;
  return *rest_now * *whole / *rest;
}

std::optional<double> ExpectFromFactor(expr::Aggregate& metric, size_t field, double factor,
                                       const MetricTotals& affected) {
  Partials partials = affected.seen;
  for (size_t i = 0; i < partials.size(); ++i) {
    const auto& [fold, argument] = metric.terms()[i];
    const FieldPath& path = metric.fields()[field];
    if (!AnyOverlap(argument.fields(), {path})) continue;
    const expr::PartialAggregate& without = affected.without[field][i];
    // In `a + b` a null takes the other part with it, so the field's own part is not known.
    const bool separable = without.count == partials[i].count || argument.fields().size() == 1 ||
                           argument.sql().find_first_of("+-") == std::string::npos;
    const bool summed = fold == Fold::kSum || fold == Fold::kTotal || fold == Fold::kAverage;
    if (!summed || !separable || !IsLinearIn(argument, path)) return std::nullopt;
    partials[i].sum = without.sum + (partials[i].sum - without.sum) / factor;
  }
  return MetricValue(metric, partials);
}

// Each term in doubt is given its earlier size: for each record, or for each batch if rows changed.
std::optional<double> ExpectFromHistory(expr::Aggregate& metric, const Causes& causes,
                                        const MetricTotals& before, const MetricTotals& affected) {
  const double scale = causes.rows ? affected.batches / before.batches : affected.records / before.records;
  Partials partials = affected.seen;
  for (size_t i = 0; i < partials.size(); ++i) {
    if (!causes.rows && !AnyOverlap(metric.terms()[i].argument.fields(), causes.changed)) continue;
    partials[i] = before.seen[i];
    partials[i].count *= scale;
    partials[i].sum *= scale;
  }
  return MetricValue(metric, partials);
}

}  // namespace

void MetricTotals::Add(const expr::Aggregate& metric, const MetricTotals& more) {
  batches += more.batches;
  records += more.records;
  metric.Merge(seen, more.seen);
  without.resize(more.without.size());
  for (size_t i = 0; i < without.size(); ++i) metric.Merge(without[i], more.without[i]);
}

MetricEstimate EstimateMetric(expr::Aggregate& metric, const std::vector<Finding>& findings,
                              const MetricTotals& before, const MetricTotals& affected) {
  if (affected.batches == 0) return {.basis = "it was not worked out for these batches"};
  const std::optional<double> observed = MetricValue(metric, affected.seen);
  const Causes causes = FindCauses(metric, findings, affected);
  if (causes.only(0)) return {observed, observed, "nothing that it reads has changed in value"};

  if (causes.only(1) && causes.scaled.size() == 1) {
    const auto [field, factor] = causes.scaled[0];
    if (const std::optional<double> expected = ExpectFromFactor(metric, field, factor, affected)) {
      return {observed, expected,
              fmt::format("against its value with {} converted back to the old unit",
                          metric.fields()[field].str())};
    }
  }
  if (before.records == 0) return {.observed = observed, .basis = "there is no history before the change"};
  if (causes.only(causes.dark.size())) {
    if (const std::optional<double> expected = ExpectFromShare(metric, causes.dark, before, affected)) {
      return {observed, expected, "from the share that the missing values had over the 31 days before"};
    }
  }
  const std::optional<double> expected = ExpectFromHistory(metric, causes, before, affected);
  return {observed, expected, expected ? "from its level over the 31 days before" : "it had no value before"};
}

}  // namespace weir::detect
