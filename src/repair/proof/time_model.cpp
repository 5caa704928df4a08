#include "repair/proof/time_model.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "detect/detectors/detectors.h"
#include "repair/proof/figure.h"
#include "time/calendar.h"

namespace weir::repair {
namespace {

constexpr double kFurthestTime = 12;  // Any time further off than this is as unlikely.

// ReadTime takes the month to come first whenever it can.
double InDayOrder(double time, bool day_first) {
  return day_first ? WithDayForMonth(time).value_or(time) : time;
}

bool HasOpenOrder(const std::string& pattern) { return pattern.find("%1") != std::string::npos; }

}  // namespace

TimeModel::TimeModel(const detect::FieldHistory& history, Time now, bool day_first) : all_(history.all) {
  if (!detect::IsClock(all_)) return;
  if (all_.MainClass() != profile::kTime)
    unit_ = std::pow(10.0, *profile::EpochExponent(all_.magnitudes.back().high));
  for (const profile::SeenTimeFormat& format : all_.times) {
    if (HasOpenOrder(format.pattern)) day_first_ = format.style.DayFirst().value_or(day_first);
  }
  for (const double time : all_.SortedNumbers()) {
    if (time != 0) latest_.push_back(unit_ != 0 ? time / unit_ : InDayOrder(time, day_first_));
  }
  if (latest_.empty()) return;
  std::ranges::sort(latest_);
  const Duration elapsed = history.recent.empty() ? Duration() : now - history.recent.back().at.time;
  const double slack = std::max(kSecondsADay, (latest_.back() - latest_.front()) / 2);
  from_ = latest_.front() - slack;
  until_ = latest_.back() + slack + std::max(std::chrono::duration<double>(elapsed).count(), 0.0);
}

std::optional<double> TimeModel::Read(const Json& value) const {
  if (unit_ != 0) {
    const std::optional<double> number = NumberIn(value);
    return number ? std::optional(*number / unit_) : std::nullopt;
  }
  TimeText time;
  const auto same = [&](const profile::SeenTimeFormat& format) { return format.pattern == time.pattern; };
  if (!ReadTime(value.text(), time) || std::ranges::none_of(all_.times, same)) return std::nullopt;
  if (!HasOpenOrder(time.pattern)) return time.seconds;
  if ((day_first_ ? time.style.second_max : time.style.first_max) > 12) return std::nullopt;
  return InDayOrder(time.seconds, day_first_);
}

double TimeModel::Beyond(double time) const {
  const double scale = std::max(2 * kSecondsADay, (latest_.back() - latest_.front()) / 4);
  return std::max({from_ - time, time - until_, 0.0}) / scale;
}

double TimeModel::Chance(double time) const {
  return -std::log(until_ - from_) - std::min(Beyond(time), kFurthestTime);
}

bool TimeModel::IsNear(double time) const { return Beyond(time) < kFurthestTime / 2; }

}  // namespace weir::repair
