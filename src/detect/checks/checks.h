#pragma once

#include <memory>
#include <vector>

#include "base/setting.h"
#include "detect/check.h"
#include "detect/checks/check_support.h"
#include "detect/options.h"

namespace weir::detect {

using Checks = std::vector<std::unique_ptr<Check>>;

// One for each rule, metric and `segment_by` field. Load takes null for a check that is new.
Checks MakeChecks(const Options& options);

// For the configuration. Each refuses bad SQL with its line.
NamedSql ParseRule(const Setting& rule);  // Named by its key.
void CheckMetricSql(const Setting& sql);

// After Judge: the records that break a rule, where they are few enough for `tolerate`.
std::vector<Stray> RuleStrays(const Checks& checks);

// After Judge: if a column went dark, adds to the finding in which segments it did.
void ExplainBySegment(const Checks& checks, Finding& finding);

// [{name, distortion_percent, observed, expected, basis, message, breaks}] over the batches `from`
// through `through`. Where no estimate is possible, distortion_percent is null and the message says why.
Json Distortion(const Checks& checks, const std::vector<Finding>& findings, Sequence from, Sequence through);

// [{metric, field, batch, kind}]: accepted changes after which a metric no longer means what it did.
Json MetricBreaks(const Checks& checks);

// Forgets the segments, and the metrics' least and greatest values, that are spelt as erased text.
void EraseCheckedValues(const Checks& checks, const ErasedText& erased);

// {rules: [names], metrics: [names]} that read the field.
Json SqlUsersOf(const Options& options, const FieldPath& field);

}  // namespace weir::detect
