#include "detect/checks/checks.h"

#include <algorithm>

#include "base/error.h"
#include "detect/checks/check_support.h"
#include "detect/checks/metric_check.h"
#include "detect/checks/rule_check.h"
#include "detect/checks/segment_check.h"

namespace weir::detect {
namespace {

template <typename Wanted>
std::vector<Wanted*> ChecksOfType(const Checks& checks) {
  std::vector<Wanted*> found;
  for (const std::unique_ptr<Check>& check : checks) {
    if (auto* wanted = dynamic_cast<Wanted*>(check.get())) found.push_back(wanted);
  }
  return found;
}

std::vector<FieldPath> FieldsOfSql(const std::string& sql) {
  return expr::Aggregate::Matches(sql) ? expr::Aggregate(sql).fields()
                                       : expr::Expression::Compile(sql).fields();
}

Json NamesThatRead(const std::vector<NamedSql>& named, const FieldPath& field) {
  Json names = Json::Array();
  for (const NamedSql& item : named) {
    if (AnyOverlap(FieldsOfSql(item.sql), {field})) names.Push(item.name);
  }
  return names;
}

}  // namespace

Checks MakeChecks(const Options& options) {
  Checks checks;
  for (const NamedSql& rule : options.rules) checks.push_back(std::make_unique<RuleCheck>(rule, options));
  for (const NamedSql& metric : options.metrics)
    checks.push_back(std::make_unique<MetricCheck>(metric, options));
  for (const FieldPath& field : options.segment_by) {
    checks.push_back(std::make_unique<SegmentCheck>(field, options));
  }
  return checks;
}

NamedSql ParseRule(const Setting& rule) {
  NamedSql named{rule.key(), rule.AsString()};
  try {
    FieldsOfSql(named.sql);
  } catch (const Error& error) {
    rule.Refuse(error.what());
  }
  return named;
}

void CheckMetricSql(const Setting& sql) {
  const std::string text = sql.AsString();
  try {
    const expr::Aggregate compiled(text);
  } catch (const Error& error) {
    sql.Refuse(error.what());
  }
}

std::vector<Stray> RuleStrays(const Checks& checks) {
  std::vector<Stray> strays;
  for (const RuleCheck* rule : ChecksOfType<RuleCheck>(checks)) {
    if (rule->tolerated()) strays.insert(strays.end(), rule->strays().begin(), rule->strays().end());
  }
  std::stable_sort(strays.begin(), strays.end(),
                   [](const Stray& a, const Stray& b) { return a.index < b.index; });
  const auto same_record = [](const Stray& a, const Stray& b) { return a.index == b.index; };
  strays.erase(std::unique(strays.begin(), strays.end(), same_record), strays.end());
  return strays;
}

void ExplainBySegment(const Checks& checks, Finding& finding) {
  for (const SegmentCheck* segments : ChecksOfType<SegmentCheck>(checks)) {
    if (segments->Explain(finding)) return;
  }
}

Json Distortion(const Checks& checks, const std::vector<Finding>& findings, Sequence from, Sequence through) {
  Json metrics = Json::Array();
  for (MetricCheck* metric : ChecksOfType<MetricCheck>(checks)) {
    metrics.Push(metric->Estimate(findings, from, through));
  }
  return metrics;
}

Json MetricBreaks(const Checks& checks) {
  Json breaks = Json::Array();
  for (const MetricCheck* metric : ChecksOfType<MetricCheck>(checks)) {
    for (const Json& item : metric->breaks().items()) breaks.Push(item);
  }
  return breaks;
}

void EraseCheckedValues(const Checks& checks, const ErasedText& erased) {
  for (SegmentCheck* segments : ChecksOfType<SegmentCheck>(checks)) segments->EraseValues(erased);
  for (MetricCheck* metric : ChecksOfType<MetricCheck>(checks)) metric->EraseValues(erased);
}

Json SqlUsersOf(const Options& options, const FieldPath& field) {
  return Json::Object(
      {{"rules", NamesThatRead(options.rules, field)}, {"metrics", NamesThatRead(options.metrics, field)}});
}

}  // namespace weir::detect
