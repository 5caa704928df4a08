#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "detect/excused_days.h"

namespace weir::detect {

// The weekdays on which something comes. Excused days count neither way.
class WeekSchedule {
 public:
  // Nothing unless `times` span two weeks, and each weekday nearly always or nearly never had one.
  static std::optional<WeekSchedule> Learn(const std::vector<Time>& times, const ExcusedDays& excused);

  // The days that were due after that of `last`, through that of `now`.
  int Missed(Time last, Time now, const ExcusedDays& excused) const;
  std::string Describe() const;  // "every day", "on Mon and Thu"

 private:
  std::array<bool, 7> due_{};
};

}  // namespace weir::detect
