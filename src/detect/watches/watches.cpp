#include "detect/watches/watches.h"

#include <algorithm>

#include "base/error.h"
#include "detect/watches/metric_watch.h"
#include "detect/watches/rule_watch.h"
#include "detect/watches/segment_watch.h"
#include "detect/watches/watch_support.h"

namespace weir::detect {
namespace {

template <typename Wanted>
std::vector<Wanted*> WatchesOfType(const Watches& watches) {
  std::vector<Wanted*> found;
  for (const std::unique_ptr<Watch>& watch : watches) {
    if (auto* wanted = dynamic_cast<Wanted*>(watch.get())) found.push_back(wanted);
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

Watches MakeWatches(const Options& options) {
  Watches watches;
  for (const NamedSql& rule : options.rules) watches.push_back(std::make_unique<RuleWatch>(rule, options));
  for (const NamedSql& metric : options.metrics)
    watches.push_back(std::make_unique<MetricWatch>(metric, options));
  for (const FieldPath& field : options.segment_by) {
    watches.push_back(std::make_unique<SegmentWatch>(field, options));
  }
  return watches;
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

std::vector<Stray> RuleStrays(const Watches& watches) {
  std::vector<Stray> strays;
  for (const RuleWatch* rule : WatchesOfType<RuleWatch>(watches)) {
    if (rule->tolerated()) strays.insert(strays.end(), rule->strays().begin(), rule->strays().end());
  }
  std::stable_sort(strays.begin(), strays.end(),
                   [](const Stray& a, const Stray& b) { return a.index < b.index; });
  const auto same_record = [](const Stray& a, const Stray& b) { return a.index == b.index; };
  strays.erase(std::unique(strays.begin(), strays.end(), same_record), strays.end());
  return strays;
}

void ExplainBySegment(const Watches& watches, Finding& finding) {
  for (const SegmentWatch* segments : WatchesOfType<SegmentWatch>(watches)) {
    if (segments->Explain(finding)) return;
  }
}

Json Distortion(const Watches& watches, const std::vector<Finding>& findings, Sequence from,
                Sequence through) {
  Json metrics = Json::Array();
  for (MetricWatch* metric : WatchesOfType<MetricWatch>(watches)) {
    metrics.Push(metric->Estimate(findings, from, through));
  }
  return metrics;
}

Json MetricBreaks(const Watches& watches) {
  Json breaks = Json::Array();
  for (const MetricWatch* metric : WatchesOfType<MetricWatch>(watches)) {
    for (const Json& item : metric->breaks().items()) breaks.Push(item);
  }
  return breaks;
}

void EraseWatchedValues(const Watches& watches, const ErasedText& erased) {
  for (SegmentWatch* segments : WatchesOfType<SegmentWatch>(watches)) segments->EraseValues(erased);
  for (MetricWatch* metric : WatchesOfType<MetricWatch>(watches)) metric->EraseValues(erased);
}

Json SqlUsersOf(const Options& options, const FieldPath& field) {
  return Json::Object(
      {{"rules", NamesThatRead(options.rules, field)}, {"metrics", NamesThatRead(options.metrics, field)}});
}

}  // namespace weir::detect
