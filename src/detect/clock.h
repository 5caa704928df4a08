#pragma once

#include <array>
#include <optional>
#include <vector>

#include "profile/field_profile.h"
#include "time/time.h"

// Fields that hold times, as text or as numbers. Times are in seconds since 1970, on the field's own clock.
namespace weir::detect {

inline constexpr double kSecondsInHour = 3600;
inline constexpr size_t kHoursInDay = 24;
inline constexpr std::array<double, 4> kResolutions = {1, 60, kSecondsInHour, kHoursInDay* kSecondsInHour};
inline constexpr uint8_t kByDay = kResolutions.size() - 1;

inline double SecondsOf(Time time) { return std::chrono::duration<double>(time.time_since_epoch()).count(); }

bool IsClock(const profile::FieldProfile& all);
// The sampled times in rising order, without those that stand for no time.
std::vector<double> TimesOf(const profile::FieldProfile& field);

// What is kept of a clock in one batch.
struct ClockSummary {
  std::array<uint16_t, kHoursInDay> hours{};  // Of the sample, with each time counted a few times at most.
  uint8_t resolution = 0;                     // The coarsest of kResolutions that divides every time.
  double first = 0;                           // But for a trace of strays,
  double middle = 0;
  double last = 0;  // and likewise.

  void Transfer(profile::Serializer& serializer);
};

std::optional<ClockSummary> SummarizeClock(const profile::FieldProfile& field);

}  // namespace weir::detect
