#include "detect/changed_records.h"

#include <algorithm>
#include <cmath>

#include "base/garbling.h"
#include "base/text.h"
#include "detect/detectors/detectors.h"
#include "detect/thresholds.h"
#include "expr/place.h"
#include "profile/profiler.h"

namespace weir::detect {
namespace {

Changed ChangedIf(bool sure) { return sure ? Changed::kYes : Changed::kNo; }

bool IsPlaceholder(const std::string& text, const std::string& placeholder) {
  const profile::Sample value = profile::Identify(text);
  const profile::Sample known = profile::Identify(placeholder);
  const bool times = !ParseDouble(text) && !ParseDouble(placeholder);
  return value.hash == known.hash || (times && std::floor(value.number / kResolutions[kByDay]) ==
                                                   std::floor(known.number / kResolutions[kByDay]));
}

// Nothing where the finding gives no way to tell by the value.
std::optional<Changed> ValueHasChange(const Json& value, const Finding& finding) {
  const Detail& detail = finding.detail;
  const std::optional<double> number = ParseDouble(value.text());
  if (!detail.mapping.empty()) return ChangedIf(detail.mapping.Contains(value.text()));
  if (finding.kind == Kind::kStuck && !detail.value.empty()) return ChangedIf(value.text() == detail.value);
  if (finding.kind == Kind::kPlaceholder && !detail.value.empty())
    return ChangedIf(IsPlaceholder(value.text(), detail.value));
  if (detail.format == FormatChange::kGarbled) return ChangedIf(IsGarbled(value.text()));
  // A space at the end of a cut text is often dropped.
  if (detail.length) return value.text().size() + 1 < *detail.length ? Changed::kNo : Changed::kPerhaps;
  if (finding.kind == Kind::kWentZero) {
    if (number != 0.0) return Changed::kNo;
    return detail.had_zeros.value_or(detail.expected_rate > 0) ? Changed::kPerhaps : Changed::kYes;
  }
  if (finding.kind == Kind::kUnitChanged) {
    if (!number || *number == 0) return Changed::kNo;
    if (const double before = detail.expected_rate.value_or(kHalf);
        finding.subject == "sign" && std::min(before, 1 - before) < kFew) {
      if ((*number < 0) != (before < kHalf)) return Changed::kNo;
      return before == 0 || before == 1 ? Changed::kYes : Changed::kPerhaps;
    }
    if (detail.threshold)
      return ChangedIf((std::fabs(*number) > *detail.threshold) == (detail.changed == ThresholdSide::kAbove));
  }
  if (finding.kind == Kind::kTypeChanged || finding.subject == "nesting") {
    if (value.type() == detail.expected_type) return Changed::kNo;
    // In CSV a number is text as well.
    if (detail.expected_type != Json::Type::kNumber || !number) return Changed::kYes;
  }
  if (detail.format == FormatChange::kNumber && finding.subject == "number") return ChangedIf(!number);
  return {};
}

}  // namespace

Changed HasChange(const Json& record, const Finding& finding) {
  const Detail& detail = finding.detail;
  const Changed by_share = detail.share == 1.0 ? Changed::kYes : Changed::kPerhaps;
  if (!finding.field) return finding.kind == Kind::kLayoutChanged ? Changed::kYes : by_share;
  const std::vector<const Json*> values = expr::ValuesAt(record, *finding.field);
  if (finding.kind == Kind::kFieldRenamed)
    return ChangedIf(values.empty() && !expr::ValuesAt(record, finding.to.value()).empty());
  if (IsAboutPresence(finding)) {
    if (!values.empty())
      return finding.field->repeats() && by_share != Changed::kYes ? Changed::kPerhaps : Changed::kNo;
    return detail.expected_rate > 0 || finding.kind == Kind::kStale ? Changed::kPerhaps : Changed::kYes;
  }
  if (finding.kind == Kind::kRuleViolated) return by_share;
  Changed changed = Changed::kNo;
  for (const Json* value : values)
    changed = std::max(changed, ValueHasChange(*value, finding).value_or(by_share));
  return changed;
}

}  // namespace weir::detect
