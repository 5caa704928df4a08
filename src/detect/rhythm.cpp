#include "detect/rhythm.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>

#include "time/calendar.h"

namespace weir::detect {
namespace {

using std::chrono::days;

constexpr size_t kMonthsCompared = 3;

int HourOf(Time time) {
  return static_cast<int>((time - std::chrono::floor<days>(time)) / std::chrono::hours(1));
}
int HourOfWeek(Time time) { return WeekdayOf(time) * static_cast<int>(kHoursInDay) + HourOf(time); }

// With the spread of all phases around their own last values.
std::optional<Forecast> PredictBy(const std::vector<Volume>& past, Time time, int (*phase_of)(Time)) {
  std::map<int, std::vector<double>> phases;
  for (auto one = past.rbegin(); one != past.rend(); ++one) {
    std::vector<double>& latest = phases[phase_of(one->time)];
    if (latest.size() < kPointsOfPhase) latest.push_back(LogCount(one->records));
  }
  const std::vector<double> same = phases[phase_of(time)];
  std::vector<double> steps;
  for (const auto& [phase, counts] : phases) {
    for (size_t i = 1; i < counts.size(); ++i) steps.push_back((counts[i] - counts[i - 1]) / std::sqrt(2.0));
  }
  if (same.size() < 2 || phases.size() < 2 || steps.size() < kBatchesInWeek) return std::nullopt;
  const auto [low, high] = std::ranges::minmax(same);
  return Forecast{Median(same), WidenedForFew(RobustSpread(steps, 0), steps.size()), low, high};
}

struct PlaceInMonth {
  std::chrono::year_month month;
  std::array<int, 4> places;  // Zero for a day that is not counted.
};

PlaceInMonth PlaceOf(Time time) {
  const std::chrono::sys_days day = std::chrono::floor<days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::sys_days first = date.year() / date.month() / 1;
  const std::chrono::sys_days last = date.year() / date.month() / std::chrono::last;
  const auto working = [](std::chrono::sys_days from, std::chrono::sys_days to) {
    int count = 0;
    for (; from <= to; from += days(1))
      count += std::chrono::weekday(from).iso_encoding() < std::chrono::Saturday.iso_encoding();
    return count;
  };
  const int counted = working(day, day);
  return {date.year() / date.month(),
          {static_cast<int>((day - first).count()) + 1, static_cast<int>((last - day).count()) + 1,
           counted * working(first, day), counted * working(day, last)}};
}

// Whether another way to count fits them all, and not today: a month's last day is often its last working
// one.
bool FitAnotherDay(const std::vector<PlaceInMonth>& peaks, const PlaceInMonth& today) {
  for (size_t i = 0; i < today.places.size(); ++i) {
    const int place = peaks.front().places[i];
    if (place != 0 && place != today.places[i] &&
        std::ranges::all_of(peaks, [&](const PlaceInMonth& one) { return one.places[i] == place; }))
      return true;
  }
  return false;
}

// Against the same weekday and hour of the weeks around it.
double LiftOf(const std::vector<Volume>& past, const Volume& one) {
  std::vector<double> around;
  for (const Volume& other : past) {
    if (&other != &one && std::chrono::abs(other.time - one.time) <= std::chrono::weeks(2) &&
        HourOfWeek(other.time) == HourOfWeek(one.time))
      around.push_back(LogCount(other.records));
  }
  return around.size() < 2 ? 0 : LogCount(one.records) - Median(around);
}

}  // namespace

double LogCount(uint64_t records) { return std::log(static_cast<double>(records) + kHalf); }

std::optional<PhaseForecast> PredictByPhase(const std::vector<Volume>& past, Time time) {
  const bool hourly =
      past.size() > kBatchesInWeek && past.back().time - past[past.size() - kBatchesInWeek].time < days(2);
  using Phase = std::pair<int (*)(Time), std::string_view>;
  std::optional<PhaseForecast> best;
  for (const auto& [phase_of, name] :
       hourly ? std::vector<Phase>{{HourOf, "this hour"}, {HourOfWeek, "this hour of the week"}}
              : std::vector<Phase>{{WeekdayOf, "this weekday"}}) {
    const std::optional<Forecast> forecast = PredictBy(past, time, phase_of);
    if (forecast && (!best || forecast->spread < best->forecast.spread)) best = {*forecast, name};
  }
  return best;
}

std::optional<MonthlyPeak> FindMonthlyPeak(const std::vector<Volume>& past, Time time) {
  const PlaceInMonth now = PlaceOf(time);
  constexpr size_t kWays = std::tuple_size_v<decltype(now.places)>;
  std::array<std::vector<double>, kWays> lifts;
  std::array<std::vector<PlaceInMonth>, kWays> days_alike;
  for (auto one = past.rbegin(); one != past.rend(); ++one) {
    const PlaceInMonth then = PlaceOf(one->time);
    if (now.month - then.month > std::chrono::months(kMonthsCompared)) break;
    for (size_t i = 0; then.month != now.month && HourOf(one->time) == HourOf(time) && i < lifts.size();
         ++i) {
      if (now.places[i] == 0 || then.places[i] != now.places[i]) continue;
      lifts[i].push_back(LiftOf(past, *one));
      days_alike[i].push_back(then);
    }
  }
  std::optional<MonthlyPeak> best;
  for (size_t i = 0; i < kWays; ++i) {
    const std::vector<double>& months = lifts[i];
    const auto stands_out = [&](double lift) {
      return lift * months.front() > 0 && std::fabs(lift) >= std::log(kMonthlyPeak);
    };
    if (months.empty() || !std::ranges::all_of(months, stands_out)) continue;
    const size_t known = FitAnotherDay(days_alike[i], now) ? 1 : months.size();
    if (!best || known > best->months) best = {Median(months), known};
  }
  return best;
}

}  // namespace weir::detect
