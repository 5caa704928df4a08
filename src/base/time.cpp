#include "base/time.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir {
namespace {

struct TimeUnit {
  std::string_view name;
  int64_t millis;
};
constexpr TimeUnit kTimeUnits[] = {{"w", 604'800'000}, {"d", 86'400'000}, {"h", 3'600'000},
                                   {"m", 60'000},      {"s", 1'000},      {"ms", 1}};

class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  bool Take(std::string_view any_of) {
    if (done() || any_of.find(rest_[0]) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool Digits(size_t count, int most, int& value) {
    if (rest_.size() < count || rest_.find_first_not_of("0123456789") < count) return false;
    value = static_cast<int>(*ParseInt(rest_.substr(0, count)));
    rest_.remove_prefix(count);
    return value <= most;
  }

 private:
  std::string_view rest_;
};

// From midnight UTC.
std::optional<Duration> ScanTimeOfDay(TimeScanner& in) {
  int hour = 0, minute = 0, second = 0, millis = 0;
  if (!in.Take("Tt ") || !in.Digits(2, 23, hour) || !in.Take(":") || !in.Digits(2, 59, minute)) return {};
  if (in.Take(":") && !in.Digits(2, 60, second)) return {};
  if (in.Take(".")) {
    for (int weight = 100, digit = 0; in.Digits(1, 9, digit); weight /= 10) millis += digit * weight;
  }
  const int sign = in.Take("+") ? 1 : (in.Take("-") ? -1 : 0);
  int zone_hour = 0, zone_minute = 0;
  if (sign == 0) {
    in.Take("Zz");
  } else {
    if (!in.Digits(2, 23, zone_hour)) return {};
    if ((in.Take(":") || !in.done()) && !in.Digits(2, 59, zone_minute)) return {};
  }
  if (!in.done()) return {};
  return std::chrono::minutes((hour - sign * zone_hour) * 60 + minute - sign * zone_minute) +
         Duration(second * 1000 + millis);
}

class RealClock final : public Clock {
 public:
  Time Now() const override { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }
};

}  // namespace

std::optional<Time> ParseTime(std::string_view text) {
  TimeScanner in(text);
  int year = 0, month = 0, day = 0;
  if (!in.Digits(4, 9999, year) || !in.Take("-") || !in.Digits(2, 12, month) || !in.Take("-") ||
      !in.Digits(2, 31, day)) {
    return {};
  }
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  const std::optional<Duration> time_of_day = in.done() ? Duration(0) : ScanTimeOfDay(in);
  if (!date.ok() || !time_of_day) return {};
  return std::chrono::sys_days(date) + *time_of_day;
}

std::string FormatDate(Time time) {
  const std::chrono::year_month_day date(std::chrono::floor<std::chrono::days>(time));
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

std::string FormatTime(Time time) {
  const int64_t millis = (time - std::chrono::floor<std::chrono::days>(time)).count();
  return fmt::format("{}T{:02}:{:02}:{:02}{}Z", FormatDate(time), millis / 3'600'000, millis / 60'000 % 60,
                     millis / 1000 % 60, millis % 1000 == 0 ? "" : fmt::format(".{:03}", millis % 1000));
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

const Clock& SystemClock() {
  static const RealClock clock;
  return clock;
}

}  // namespace weir
