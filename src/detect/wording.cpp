#include "detect/wording.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"

namespace weir::detect {

std::string AsPercent(double share) {
  if (share > 0 && share < 0.00995) return fmt::format("{:.1g}%", share * 100);
  if (share > 0.995 && share < 1) return "over 99%";
  return fmt::format("{:.0f}%", share * 100);
}

std::string AsFigure(double number) {
  const bool whole = std::fabs(number) >= 1000 && std::fabs(number) < 1e19;
  return whole ? fmt::format("{:.0f}", number) : fmt::format("{:.4g}", number);
}

std::string AsQuoted(std::string_view value) {
  return value.empty() ? "a value" : "\"" + Shorten(value, 60) + "\"";
}

std::string InPart(uint64_t part, uint64_t whole, std::string_view noun) {
  if (part >= whole) return "";
  return fmt::format(" in {} of {}", part, Count(static_cast<int64_t>(whole), noun));
}

Finding Worded(Finding finding, std::string message, std::string expected, std::string observed) {
  finding.message = std::move(message);
  finding.expected = std::move(expected);
  finding.observed = std::move(observed);
  return finding;
}

void HideValues(Finding& finding) {
  finding.detail.EraseValues();
  std::string what;
  if (finding.kind == Kind::kUnitChanged)
    what = "has values " + AsFigure(finding.detail.factor.value_or(1)) + " times as large as before";
  if (finding.kind == Kind::kValuesChanged) what = "has other values than before";
  if (finding.kind == Kind::kDistributionChanged) what = "has another distribution than before";
  if (finding.kind == Kind::kVolumeChanged)
    what = "adds up to " + AsPercent(finding.detail.ratio.value_or(1)) + " of its usual sum";
  if (finding.kind == Kind::kStuck) what = "is stuck at one value";
  if (what.empty()) return;
  finding.message = fmt::format("{} {} (it is sensitive, so no value is shown)", finding.field->str(), what);
  finding.expected = "its usual values";
  finding.observed = "other values";
}

}  // namespace weir::detect
