#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "detect/finding.h"
#include "time/time.h"

namespace weir::profile {
class Serializer;
}

namespace weir::detect {

// The weekdays on which something comes.
class WeekSchedule {
 public:
  // Nothing unless `times` span two weeks, and each weekday nearly always or nearly never had one.
  static std::optional<WeekSchedule> Learn(const std::vector<Time>& times);

  // The days that were due after that of `last`, through that of `now`.
  int Missed(Time last, Time now) const;
  std::string Describe() const;  // "every day", "on Mon and Thu"

 private:
  std::array<bool, 7> due_{};
};

// When a feed's batches came, good and bad alike.
class Cadence {
 public:
  void Note(Time time, Time arrived);
  // A finding if the next batch is overdue. `every` is the declared cadence.
  std::optional<Finding> Check(Time now, std::optional<Duration> every) const;
  std::optional<Duration> Usual() const;  // The median gap, once there are a few.
  void Transfer(profile::Serializer& serializer);

 private:
  Duration Lag() const;

  std::vector<Time> times_;     // The latest, rising.
  std::vector<Time> arrivals_;  // Theirs.
  int64_t longest_millis_ =
      0;  // The longest gap of the last weeks, which may span more batches than are kept.
  Time longest_at_;
};

}  // namespace weir::detect
