#pragma once

#include <optional>
#include <vector>

#include "base/json.h"
#include "detect/history.h"

namespace weir::repair {

// When a field's times are expected to be. Times are in seconds since 1970, on the clock that they were
// written by. The history must outlive it.
class TimeModel {
 public:
  // `now` is the time of the latest batch in question. `day_first` settles what history leaves open.
  TimeModel(const detect::FieldHistory& history, Time now, bool day_first);

  bool empty() const { return latest_.empty(); }
  const std::vector<double>& latest() const { return latest_; }  // In rising order.

  // Nothing unless it is a time as the field has written them.
  std::optional<double> Read(const Json& value) const;
  double Chance(double time) const;  // The log of a density.
  bool IsNear(double time) const;

 private:
  double Beyond(double time) const;  // In units of how fast the chance falls.

  const profile::FieldProfile& all_;
  bool day_first_ = false;
  double unit_ = 0;  // Of a field of numbers, per second.
  std::vector<double> latest_;
  double from_ = 0;
  double until_ = 0;
};

inline constexpr double kSecondsADay = 86400;

}  // namespace weir::repair
