#include "time/calendar.h"

#include <date/date.h>

#include <array>
#include <cmath>
#include <span>

#include "time/scanner.h"

namespace weir {
namespace {

template <typename Unit, size_t kCount>
std::span<const std::string> NamesOf(const char* directive, unsigned first) {
  static const auto names = [&] {
    std::array<std::string, kCount> all;
    for (unsigned i = 0; i < kCount; ++i) all[i] = date::format(directive, Unit(first + i));
    return all;
  }();
  return names;
}

std::span<const std::string> MonthNames() { return NamesOf<date::month, 12>("%B", 1); }
std::span<const std::string> WeekdayNames() { return NamesOf<date::weekday, 7>("%A", 0); }

std::optional<int> NumberOfName(std::span<const std::string> names, int first, std::string_view word) {
  for (size_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
    if (StartsWithLetters(names[i], word)) return first + static_cast<int>(i);
  }
  return std::nullopt;
}

date::year_month_day DateOf(const CivilTime& time) { return date::year(time.year) / time.month / time.day; }

}  // namespace

CivilTime CivilTime::FromSeconds(int64_t seconds) {
  const date::sys_seconds time{std::chrono::seconds(seconds)};
  const date::sys_days midnight = date::floor<date::days>(time);
  const date::year_month_day day(midnight);
  const date::hh_mm_ss clock(time - midnight);
  return {.year = static_cast<int>(day.year()),
          .month = static_cast<int>(static_cast<unsigned>(day.month())),
          .day = static_cast<int>(static_cast<unsigned>(day.day())),
          .hour = static_cast<int>(clock.hours().count()),
          .minute = static_cast<int>(clock.minutes().count()),
          .second = static_cast<int>(clock.seconds().count())};
}

bool CivilTime::exists() const {
  // The library's types are narrow, and would wrap a larger number around.
  return year <= 9999 && month <= 12 && day <= 31 && DateOf(*this).ok() && hour <= 23 && minute <= 59 &&
         second <= 60;
}

int64_t CivilTime::seconds() const {
  return date::sys_days(DateOf(*this)).time_since_epoch().count() * kSecondsInDay + int64_t{hour} * 3600 +
         int64_t{minute} * 60 + second;
}

int WeekdayOf(Time time) {
  return static_cast<int>(date::weekday(date::floor<date::days>(time)).c_encoding());
}

std::string_view MonthName(int month) { return MonthNames()[month - 1]; }
std::string_view WeekdayName(int weekday) { return WeekdayNames()[weekday]; }

std::optional<int> MonthNamed(std::string_view word) { return NumberOfName(MonthNames(), 1, word); }
std::optional<int> WeekdayNamed(std::string_view word) { return NumberOfName(WeekdayNames(), 0, word); }

std::optional<double> WithDayForMonth(double seconds) {
  const auto whole = static_cast<int64_t>(std::floor(seconds));
  CivilTime turned = CivilTime::FromSeconds(whole);
  std::swap(turned.day, turned.month);
  if (!turned.exists()) return std::nullopt;
  return seconds + static_cast<double>(turned.seconds() - whole);
}

}  // namespace weir
