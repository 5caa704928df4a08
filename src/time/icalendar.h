#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace weir {

// Whole days, from `first` through `last`.
struct DayRange {
  std::chrono::sys_days first;
  std::chrono::sys_days last;
  std::string name;
};

// The days that an iCalendar file's events touch, by their dates as written, with repeats until 2100.
// Throws Error(kInvalid).
std::vector<DayRange> ReadIcalendar(const std::string& text);

}  // namespace weir
