#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Tells the format of a time from its text alone. The profiler asks this of every text value.
namespace weir {

// What varies between values of one time format without making it another.
struct TimeStyle {
  uint8_t first_max = 0;  // The largest %1 and %2 seen, which tell the day from the month.
  uint8_t second_max = 0;
  uint8_t fraction = 0;     // Digits after the seconds.
  bool short_date = false;  // A day or month lacked its leading zero.
  bool short_hour = false;

  void Merge(const TimeStyle& other);
  // Nothing while every value could be read both ways.
  std::optional<bool> DayFirst() const;
};

struct TimeText {
  // As for strftime, with %1 and %2 for two leading numbers that may be day and month in either order.
  std::string pattern;
  TimeStyle style;
  double seconds = 0;  // Since 1970, without the zone. In doubt, the month comes first.
};

// Whether `text` is a date, with or without a time of day, in one of the common spellings.
bool ReadTime(std::string_view text, TimeText& time);

// The strftime pattern that writes such values.
std::string SpellPattern(const std::string& pattern, const TimeStyle& style, bool day_first);

}  // namespace weir
