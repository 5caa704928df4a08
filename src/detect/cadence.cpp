#include "detect/cadence.h"

#include <algorithm>

#include "base/text.h"
#include "detect/statistics.h"
#include "detect/thresholds.h"
#include "detect/week_schedule.h"
#include "detect/wording.h"
#include "profile/serializer.h"

namespace weir::detect {
namespace {

using std::chrono::days;

constexpr size_t kKeptArrivals = 64;
constexpr Duration kLagOfDailyFile = std::chrono::hours(12);

std::vector<double> GapsBetween(const std::vector<Time>& times) {
  std::vector<double> gaps;
  for (size_t i = 1; i < times.size(); ++i)
    gaps.push_back(static_cast<double>((times[i] - times[i - 1]).count()));
  return gaps;
}

}  // namespace

void Cadence::Note(Time time, Time arrived, const ExcusedDays& excused) {
  // Batches that are dated by their arrival come in order, unless the clock has gone back. Going by
  // times that are yet to come, the feed could never be late.
  const bool by_arrival = time == arrived && !times_.empty() && times_.back() == arrivals_.back();
  if (by_arrival && times_.back() - time > kShortestSilence) *this = {};
  if (!times_.empty() && time <= times_.back()) return;
  const int64_t gap = times_.empty() ? 0 : excused.OrdinaryTime(times_.back(), time).count();
  if (gap > 0 && (gap >= longest_millis_ || time - longest_at_ > kTimeToRememberGap)) {
    longest_millis_ = gap;
    longest_at_ = time;
  }
  times_.push_back(time);
  arrivals_.push_back(arrived);
  if (times_.size() <= kKeptArrivals) return;
  times_.erase(times_.begin());
  arrivals_.erase(arrivals_.begin());
}

std::optional<Duration> Cadence::Usual() const {
  if (times_.size() < kArrivalsForCadence) return std::nullopt;
  return Duration(static_cast<int64_t>(Median(GapsBetween(times_))));
}

// How long after its date a batch usually arrives. History that was loaded in one go says nothing of that.
Duration Cadence::Lag(const ExcusedDays& excused, bool by_day) const {
  std::vector<double> lags;
  for (size_t i = 1; i < times_.size(); ++i) {
    if ((arrivals_[i] - arrivals_[i - 1]) * 2 >= times_[i] - times_[i - 1])
      lags.push_back(static_cast<double>(excused.OrdinaryTime(times_[i], arrivals_[i]).count()));
  }
  // Until it is known, a day's file may well be made the next morning.
  if (lags.empty() && by_day) return kLagOfDailyFile;
  return Duration(static_cast<int64_t>(std::max(Median(lags), 0.0)));
}

std::optional<Finding> Cadence::Check(Time now, std::optional<Duration> every,
                                      const ExcusedDays& excused) const {
  const std::optional<Duration> usual = every ? every : Usual();
  if (!usual || times_.empty()) return std::nullopt;
  const Time last = times_.back();
  const bool by_day = *usual >= kShortestDailyGap && *usual <= std::chrono::weeks(1);
  const Time due = excused.Before(now, Lag(excused, by_day));
  const Duration silence = excused.OrdinaryTime(last, due);
  const std::optional<WeekSchedule> schedule = by_day ? WeekSchedule::Learn(times_, excused) : std::nullopt;
  bool late = false;
  if (schedule && (!every || *every < days(2))) {
    late = schedule->Missed(last, excused.Before(due, days(1)), excused) > 0;
  } else if (every) {
    late = silence >= *every + std::min<Duration>(*every, days(2));
  } else {
    const Duration longest(longest_millis_);
    late = silence >= std::max<Duration>(longest + (by_day ? std::min<Duration>(longest, days(2)) : longest),
                                         kShortestSilence);
  }
  if (!late) return std::nullopt;
  const std::string cadence = schedule ? schedule->Describe() : "every " + FormatDuration(*usual);
  return Worded({.kind = Kind::kStale, .severity = Severity::kWarning, .detail = {.last = last}},
                fmt::format("the feed has stopped: its last batch is of {}, {} ago, and it comes {}",
                            FormatDayOrTime(last), FormatAge(now - last), cadence),
                "a batch " + cadence, "none for " + FormatAge(now - last));
}

void Cadence::Transfer(profile::Serializer& serializer) {
  serializer(1, times_);
  serializer(2, arrivals_);
  serializer(3, longest_millis_);
  serializer(4, longest_at_);
}

}  // namespace weir::detect
