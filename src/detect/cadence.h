#pragma once

#include <optional>
#include <vector>

#include "detect/excused_days.h"
#include "detect/finding.h"
#include "time/time.h"

namespace weir::profile {
class Serializer;
}

namespace weir::detect {

// When a feed's batches came, good and bad alike. Time on excused days does not count.
class Cadence {
 public:
  void Note(Time time, Time arrived, const ExcusedDays& excused);
  // A finding if the next batch is overdue. `every` is the declared cadence.
  std::optional<Finding> Check(Time now, std::optional<Duration> every, const ExcusedDays& excused) const;
  std::optional<Duration> Usual() const;  // The median gap, once there are a few.
  void Transfer(profile::Serializer& serializer);

 private:
  Duration Lag(const ExcusedDays& excused, bool by_day) const;

  std::vector<Time> times_;     // The latest, rising.
  std::vector<Time> arrivals_;  // Theirs.
  int64_t longest_millis_ =
      0;  // The longest gap of the last weeks, which may span more batches than are kept.
  Time longest_at_;
};

}  // namespace weir::detect
