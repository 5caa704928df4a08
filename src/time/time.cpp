#include "time/time.h"

#include <fmt/core.h>

#include "base/setting.h"
#include "base/text.h"
#include "time/format.h"

namespace weir {
namespace {

struct TimeUnit {
  std::string_view name;
  int64_t millis;
};
constexpr TimeUnit kTimeUnits[] = {{"w", 604'800'000}, {"d", 86'400'000}, {"h", 3'600'000},
                                   {"m", 60'000},      {"s", 1'000},      {"ms", 1}};

class RealClock final : public Clock {
 public:
  Time Now() const override { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
};

}  // namespace

std::optional<Time> ParseTime(std::string_view text) {
  const std::optional<WrittenTime> time = ReadRfc3339(text);
  return time ? std::optional(time->instant()) : std::nullopt;
}

std::string FormatDate(Time time) {
  const std::string text = FormatTime(time);
  return text.substr(0, text.find('T'));
}

std::string FormatTime(Time time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  const CivilTime at = CivilTime::FromSeconds(second.time_since_epoch().count());
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", at.year, at.month, at.day, at.hour, at.minute,
                     at.second, time == second ? "" : fmt::format(".{:03}", (time - second).count()));
}

std::optional<Duration> ParseDuration(std::string_view text) {
  if (text.empty()) return {};
  double total = 0;
  while (!text.empty()) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    text.remove_prefix(digits.size());
    const std::string_view name = text.substr(0, text.find_first_of("0123456789"));
    text.remove_prefix(name.size());
    const std::optional<double> count = ParseDouble(digits);
    int64_t millis = 0;
    for (const TimeUnit& unit : kTimeUnits) {
      if (unit.name == Trim(name)) millis = unit.millis;
    }
    if (!count || millis == 0) return {};
    total += *count * static_cast<double>(millis);
  }
  if (total > 1e15) return {};
  return Duration(static_cast<int64_t>(total));
}

std::string FormatDuration(Duration duration) {
  int64_t rest = duration.count();
  if (rest <= 0) return rest == 0 ? "0s" : "-" + FormatDuration(-duration);
  std::string text;
  for (const TimeUnit& unit : kTimeUnits) {
    if (unit.name == "w") continue;  // People count lateness in days.
    const bool second_unit = !text.empty();
    if (rest >= unit.millis) text += fmt::format("{}{}", rest / unit.millis, unit.name);
    rest %= unit.millis;
    if (second_unit) break;
  }
  return text;
}

std::string FormatDayOrTime(Time time) {
  return time == std::chrono::floor<std::chrono::days>(time) ? FormatDate(time) : FormatTime(time);
}

std::string FormatAge(Duration duration) {
  const int64_t days = duration / std::chrono::days(1);
  const bool in_days = duration >= std::chrono::weeks(2) || (days > 0 && duration == std::chrono::days(days));
  return in_days ? Count(days, "day") : FormatDuration(duration);
}

Duration AsDuration(const Setting& setting) {
  if (const auto duration = ParseDuration(setting.AsString())) return *duration;
  setting.Refuse(fmt::format("expected a duration such as 30s, 5m, 1h or 1d, found '{}'", setting.written()));
}

const Clock& SystemClock() {
  static const RealClock clock;
  return clock;
}

}  // namespace weir
