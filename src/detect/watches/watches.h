#pragma once

#include <memory>
#include <vector>

#include "base/setting.h"
#include "detect/options.h"
#include "detect/watch.h"
#include "detect/watches/watch_support.h"

namespace weir::detect {

using Watches = std::vector<std::unique_ptr<Watch>>;

// One for each rule, metric and `segment_by` field. Load takes null for a watch that is new.
Watches MakeWatches(const Options& options);

// For the configuration. Each refuses bad SQL with its line.
NamedSql ParseRule(const Setting& rule);  // Named by its key.
void CheckMetricSql(const Setting& sql);

// After Judge: the records that break a rule, where they are few enough for `tolerate`.
std::vector<Stray> RuleStrays(const Watches& watches);

// After Judge: if a column went dark, adds to the finding in which segments it did.
void ExplainBySegment(const Watches& watches, Finding& finding);

// [{name, distortion_percent, observed, expected, basis, message, breaks}] over the batches `from`
// through `through`. Where no estimate is possible, distortion_percent is null and the message says why.
Json Distortion(const Watches& watches, const std::vector<Finding>& findings, Sequence from,
                Sequence through);

// [{metric, field, batch, kind}]: accepted changes after which a metric no longer means what it did.
Json MetricBreaks(const Watches& watches);

// Forgets the segments, and the metrics' least and greatest values, that are spelt as erased text.
void EraseWatchedValues(const Watches& watches, const ErasedText& erased);

// {rules: [names], metrics: [names]} that read the field.
Json SqlUsersOf(const Options& options, const FieldPath& field);

}  // namespace weir::detect
