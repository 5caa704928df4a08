#include "profile/markers.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "time/calendar.h"

namespace weir::profile {
namespace {

constexpr auto kArtifactTexts = std::to_array<std::string_view>({"undefined",
                                                                 "null",
                                                                 "(null)",
                                                                 "<null>",
                                                                 "nil",
                                                                 "<nil>",
                                                                 "nan",
                                                                 "nat",
                                                                 "<na>",
                                                                 "\\n",
                                                                 "[object object]",
                                                                 "invalid date",
                                                                 "#n/a",
                                                                 "#ref!",
                                                                 "#value!",
                                                                 "#div/0!",
                                                                 "#name?",
                                                                 "#num!",
                                                                 "#error!",
                                                                 "0000-00-00",
                                                                 "0000-00-00 00:00:00",
                                                                 "0000-00-00t00:00:00",
                                                                 "0000-00-00t00:00:00z"});
constexpr auto kWordTexts = std::to_array<std::string_view>(
    {"none",        "(none)",   "n/a",        "na",      "n.a.",          "unknown",
     "(unknown)",   "missing",  "(not set)",  "not set", "not available", "unavailable",
     "unspecified", "no data",  "empty",      "(empty)", "(blank)",       "default",
     "placeholder", "redacted", "[redacted]", "tbd",     "xxx",           "-",
     "--",          "---",      "?",          "??",      "???",           "."});

constexpr std::array<uint32_t, 256> MakeMarkerLengths() {
  std::array<uint32_t, 256> lengths{};
  const auto add = [&](std::string_view text) {
    const auto first = static_cast<uint8_t>(text[0]);
    lengths[first] |= 1U << text.size();
    if (first >= 'a' && first <= 'z') lengths[first - 'a' + 'A'] |= 1U << text.size();
  };
  std::ranges::for_each(kArtifactTexts, add);
  std::ranges::for_each(kWordTexts, add);
  return lengths;
}

// 999, 9999.9 and 99.99, and with a minus also 99.
bool IsAllNines(double number) {
  for (const double step : {1.0, 0.1, 0.01}) {
    const double next = std::fabs(number) + step;
    const double digits = std::log10(next / step);
    if (next >= 100 && std::fabs(digits - std::round(digits)) * next / step < 1e-3)
      return std::round(digits) >= (number < 0 ? 2 : 3) && digits < 15;
  }
  return false;
}

bool IsLimitOfType(double number) {
  constexpr double kNearLargestFloat = 9e36;
  const auto is_limit = [&](int bits) {
    return number == std::ldexp(1.0, bits) - 1 || (bits % 2 == 1 && number == -std::ldexp(1.0, bits));
  };
  return std::ranges::any_of(std::array{15, 16, 31, 32, 63, 64}, is_limit) ||
         std::fabs(number) > kNearLargestFloat;
}

}  // namespace

constexpr std::array<uint32_t, 256> kMarkerLengths = MakeMarkerLengths();

Marker MarkerOfText(std::string_view text) {
  if (text.empty() || !MayBeMarker(text)) return Marker::kNone;
  const std::string lower = ToLower(text);
  if (std::ranges::count(kArtifactTexts, lower) != 0) return Marker::kArtifact;
  return std::ranges::count(kWordTexts, lower) != 0 ? Marker::kWord : Marker::kNone;
}

Marker MarkerOfNumber(double number) {
  if (number == -1) return Marker::kWord;
  return IsAllNines(number) || IsLimitOfType(number) ? Marker::kArtifact : Marker::kNone;
}

// The first or last day of some system's calendar, as seen from any zone.
Marker MarkerOfTime(double seconds) {
  constexpr std::array kFirstYears = {0, 1, 1601, 1753, 1800, 1900, 1904, 1970, 2100, 3000, 9999, 10000};
  const CivilTime at = CivilTime::FromSeconds(static_cast<int64_t>(seconds));
  const bool eve = at.month == 12 && at.day >= 30;
  if (!eve && (at.month != 1 || at.day != 1)) return Marker::kNone;
  return std::ranges::count(kFirstYears, at.year + (eve ? 1 : 0)) != 0 ? Marker::kArtifact : Marker::kNone;
}

}  // namespace weir::profile
