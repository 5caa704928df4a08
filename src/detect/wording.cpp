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
  return value.empty() ? "a value" : Json(Shorten(value, 60)).Dump();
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

}  // namespace weir::detect
