#include "detect/clock.h"

#include <algorithm>
#include <cmath>

#include "detect/statistics.h"
#include "detect/thresholds.h"
#include "profile/markers.h"
#include "profile/serializer.h"

namespace weir::detect {

bool IsClock(const profile::FieldProfile& all) {
  if (all.MainClass() == profile::kTime) return true;
  return !all.magnitudes.empty() && profile::EpochExponent(all.magnitudes.back().high) &&
         profile::EpochExponent(all.magnitudes.front().low);
}

std::vector<double> TimesOf(const profile::FieldProfile& field) {
  if (!IsClock(field)) return {};
  std::vector<double> times = field.SortedNumbers();
  if (field.MainClass() != profile::kTime) {
    const double unit = std::pow(10.0, profile::EpochExponent(field.magnitudes.back().high).value_or(0));
    std::erase(times, 0);
    for (double& time : times) time /= unit;
    return times;
  }
  if (!field.markers.empty())
    std::erase_if(times, [](double time) { return profile::MarkerOfTime(time) != profile::Marker::kNone; });
  // A bare year among dates is no count of seconds.
  if (field.numbers() != 0)
    std::erase_if(times, [](double time) { return time > 0 && time < kResolutions[kByDay]; });
  return times;
}

std::optional<ClockSummary> SummarizeClock(const profile::FieldProfile& field) {
  const std::vector<double> times = TimesOf(field);
  if (times.empty()) return std::nullopt;
  const auto strays = static_cast<size_t>(kTrace * static_cast<double>(times.size()));
  ClockSummary summary{.resolution = kByDay,
                       .first = times[strays],
                       .middle = times[times.size() / 2],
                       .last = times[times.size() - 1 - strays]};
  for (size_t i = 0; i < times.size(); ++i) {
    const double time = times[i];
    if (i >= kWitnessesOfValue && times[i - kWitnessesOfValue] == time) continue;
    const double of_day = time - std::floor(time / kResolutions[kByDay]) * kResolutions[kByDay];
    ++summary.hours[static_cast<size_t>(of_day / kSecondsInHour) % kHoursInDay];
    while (summary.resolution != 0 && std::fmod(of_day, kResolutions[summary.resolution]) != 0)
      --summary.resolution;
  }
  return summary;
}

void ClockSummary::Transfer(profile::Serializer& serializer) {
  serializer(1, hours);
  serializer(2, resolution);
  serializer(3, first);
  serializer(4, middle);
  serializer(5, last);
  resolution = std::min(resolution, kByDay);
}

}  // namespace weir::detect
