#include "detect/week_schedule.h"

#include <set>

#include "base/text.h"
#include "detect/statistics.h"
#include "detect/thresholds.h"
#include "time/calendar.h"

namespace weir::detect {
namespace {

using std::chrono::days;

std::chrono::sys_days DayOf(Time time) { return std::chrono::floor<days>(time); }

}  // namespace

std::optional<WeekSchedule> WeekSchedule::Learn(const std::vector<Time>& times, const ExcusedDays& excused) {
  std::set<std::chrono::sys_days> seen;
  for (const Time time : times) seen.insert(DayOf(time));
  if (seen.empty()) return std::nullopt;
  const days span = *seen.rbegin() - *seen.begin();
  if (span < (seen.size() > kSeveral ? kTwoWorkingWeeks : days(std::chrono::weeks(2))) ||
      span > kLongestSchedule)
    return std::nullopt;
  std::array<Rate, 7> rates{};
  for (auto day = *seen.begin(); day <= *seen.rbegin(); day += days(1)) {
    if (excused.Has(day)) continue;
    rates[WeekdayOf(day)].total += 1;
    rates[WeekdayOf(day)].hits += seen.contains(day) ? 1 : 0;
  }
  WeekSchedule schedule;
  double exceptions = 0;
  for (size_t i = 0; i < rates.size(); ++i) {
    schedule.due_[i] = rates[i].share() > kHalf;
    exceptions += schedule.due_[i] ? rates[i].total - rates[i].hits : rates[i].hits;
  }
  return Ratio(exceptions, seen.size()) <= kHolidaysInSchedule ? std::optional(schedule) : std::nullopt;
}

int WeekSchedule::Missed(Time last, Time now, const ExcusedDays& excused) const {
  int missed = 0;
  for (auto day = DayOf(last) + days(1); day <= DayOf(now) && missed < 1000; day += days(1))
    missed += due_[WeekdayOf(day)] && !excused.Has(day) ? 1 : 0;
  return missed;
}

std::string WeekSchedule::Describe() const {
  std::vector<std::string> names;
  for (size_t i = 1; i <= due_.size(); ++i) {
    if (due_[i % 7]) names.emplace_back(WeekdayName(static_cast<int>(i % 7)).substr(0, 3));
  }
  return names.size() == due_.size() ? "every day" : "on " + ListInWords(names);
}

}  // namespace weir::detect
