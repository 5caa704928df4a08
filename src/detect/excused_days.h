#pragma once

#include <vector>

#include "base/setting.h"
#include "time/icalendar.h"
#include "time/time.h"

namespace weir::detect {

// A feed's `calendar`: the holidays and peaks on which it may be late, quiet or busy. Days are UTC's.
class ExcusedDays {
 public:
  ExcusedDays() = default;
  explicit ExcusedDays(std::vector<DayRange> ranges);
  static ExcusedDays Parse(const Setting& calendar);

  bool Has(Time time) const;
  // How much of the time between the two lies on other days.
  Duration OrdinaryTime(Time from, Time to) const;
  // The latest instant that has so much ordinary time between it and `time`.
  Time Before(Time time, Duration ordinary) const;
  // The first few that end on the day of `time` or later. Those that touch are joined.
  std::vector<DayRange> From(Time time, size_t limit) const;

 private:
  std::vector<DayRange>::const_iterator FirstFrom(Time time) const;

  std::vector<DayRange> ranges_;  // Rising, and apart.
};

inline const ExcusedDays kNoExcusedDays;

}  // namespace weir::detect
