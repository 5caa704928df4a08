#pragma once

#include <optional>
#include <string_view>

#include "detect/history.h"

// How many records a batch should have, by the calendar. Forecasts are of LogCount.
namespace weir::detect {

double LogCount(uint64_t records);

struct PhaseForecast {
  Forecast forecast;
  std::string_view phase;  // "this weekday"
};

// From the same weekday, hour of the day or hour of the week, whichever has been steadiest.
std::optional<PhaseForecast> PredictByPhase(const std::vector<Volume>& past, Time time);

// What the same day has added in each of the last months: the same from the month's start or from its end, in
// days or in working days. Nothing unless it stood out in all of them.
struct MonthlyPeak {
  double lift = 0;
  size_t months = 0;
};
std::optional<MonthlyPeak> FindMonthlyPeak(const std::vector<Volume>& past, Time time);

}  // namespace weir::detect
