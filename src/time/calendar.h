#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "time/time.h"

// The Gregorian calendar, with English names whatever the locale.
namespace weir {

inline constexpr int64_t kSecondsInDay = 86400;

// A time as it was written: a clock's reading, and that clock's offset if the text gave one.
struct WrittenTime {
  int64_t seconds = 0;  // Since 1970, on that clock.
  int32_t nanoseconds = 0;
  std::optional<int> offset;  // In seconds east of UTC.

  // Both take a time without an offset as UTC.
  WrittenTime AtOffset(int other) const { return {seconds - offset.value_or(0) + other, nanoseconds, other}; }
  Time instant() const { return FromMillis(AtOffset(0).seconds * 1000 + nanoseconds / 1'000'000); }
};

// What a calendar and a clock show.
struct CivilTime {
  int year = 1970, month = 1, day = 1, hour = 0, minute = 0, second = 0;

  static CivilTime FromSeconds(int64_t seconds);
  bool exists() const;      // A leap second does.
  int64_t seconds() const;  // Since 1970. A day past its month's end runs on into the next.
};

int WeekdayOf(Time time);  // 0 is Sunday.

// In full. The first three letters are the short name.
std::string_view MonthName(int month);  // 1 is January.
std::string_view WeekdayName(int weekday);

// What a name, or its first three letters or more, stands for, in any case.
std::optional<int> MonthNamed(std::string_view word);
std::optional<int> WeekdayNamed(std::string_view word);

// The same time with day and month exchanged, in seconds since 1970. Nothing if there is no such day.
std::optional<double> WithDayForMonth(double seconds);

}  // namespace weir
