// Times that a repair writes anew: against the other order of day and month, another epoch or zone, and
// precision that the producer no longer sends.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>

#include "base/text.h"
#include "repair/proof/weighing.h"
#include "time/calendar.h"
#include "time/zone.h"

namespace weir::repair {
namespace {

struct TimeEdit {
  std::optional<TimeText> source;  // Nothing for a number, or a spelling that profiles don't know.
  double result = 0;
  double count = 1;
};

// The largest of a day, an hour, a minute and a second of which nearly all are multiples.
double ResolutionOf(const std::vector<double>& times) {
  for (const double unit : {kSecondsADay, 3600.0, 60.0}) {
    const auto whole = std::ranges::count_if(times, [&](double time) { return std::fmod(time, unit) == 0; });
    if (whole * 10 >= std::ssize(times) * 9) return unit;
  }
  return 1;
}

MaybeEvidence LostResolution(const FieldTrial& trial, const std::vector<TimeEdit>& edits) {
  std::vector<double> results;
  results.reserve(edits.size());
  for (const TimeEdit& edit : edits) results.push_back(edit.result);
  const double before = ResolutionOf(trial.model.times.latest());
  const double now = ResolutionOf(results);
  const auto has_fraction = [](const Edit* edit) {
    const size_t point = edit->result.text().rfind('.');
    return point == std::string::npos || edit->result.text().substr(point + 1, 3) != "000";
  };
  const std::vector<profile::SeenTimeFormat>& formats = trial.subject.history->all.times;
  const bool had_fraction = !formats.empty() && formats[0].style.fraction != 0 &&
                            formats[0].example.find(".000") == std::string::npos;
  const bool lost_fraction =
      had_fraction && edits.size() > 1 && std::ranges::none_of(trial.times, has_fraction);
  if (!lost_fraction && std::pow(before / now, static_cast<double>(edits.size())) > 0.01) return std::nullopt;
  const char* unit = now == 1 ? "second" : (now == 60 ? "minute" : (now == 3600 ? "hour" : "day"));
  return Unproved(
      fmt::format("after the repair {} is only to the {}, and it used to be finer", trial.name(), unit),
      "Can they send the whole time again?");
}

MaybeEvidence WeighDayOrder(const FieldTrial& trial, const std::vector<TimeEdit>& edits) {
  double advantage = 0;
  std::set<double> days;
  for (const TimeEdit& edit : edits) {
    const std::optional<double> turned = WithDayForMonth(edit.result);
    const bool open = edit.source && edit.source->pattern.find("%1") != std::string::npos;
    const bool turns = edit.source && turned && std::fabs(edit.source->seconds - *turned) < kSecondsADay;
    if (!turned || (!open && !turns)) return std::nullopt;
    if (*turned != edit.result && days.insert(std::floor(edit.result / kSecondsADay)).second)
      advantage += trial.model.times.Chance(edit.result) - trial.model.times.Chance(*turned);
  }
  if (days.empty()) return std::nullopt;
  if (advantage >= kClearMargin) {
    return Statistical(
        fmt::format("the times in {} follow on from its history, and would not with day and month exchanged",
                    trial.name()));
  }
  if (advantage <= -kClearMargin)
    return Against(
        fmt::format("the times in {} fit its history better with day and month exchanged", trial.name()));
  return Unproved(
      fmt::format("no day in {} is above 12, so day and month could be in either order", trial.name()),
      "Does the day or the month come first?");
}

MaybeEvidence WeighCentury(const FieldTrial& trial, const std::vector<TimeEdit>& edits) {
  constexpr double kCentury = 36524.25 * kSecondsADay;
  const TimeModel& model = trial.model.times;
  double doubt = -kClearMargin;
  for (const TimeEdit& edit : edits) {
    if (!edit.source || edit.source->pattern.find("%y") == std::string::npos) continue;
    doubt =
        std::max(doubt, std::max(model.Chance(edit.result - kCentury), model.Chance(edit.result + kCentury)) -
                            model.Chance(edit.result));
  }
  if (doubt <= -1) return std::nullopt;
  const std::string reason =
      fmt::format("{} has years of two digits, and some fit its history {} in another century", trial.name(),
                  doubt > 1 ? "better" : "as well");
  return doubt > 1 ? Against(reason) : Unproved(reason, "Can they send all four digits?");
}

bool NamesZone(const std::string& pattern) {
  return pattern.find_first_of("zZ") != std::string::npos || pattern.ends_with(" UTC") ||
         pattern.ends_with(" GMT");
}

// Whether the times start where the last ones ended, or span the same hours of a later day.
bool KeepsItsHours(const std::vector<double>& latest, const std::vector<TimeEdit>& edits) {
  constexpr double kLessThanAZone = 45 * 60;
  const auto [first, last] = std::ranges::minmax_element(edits, {}, &TimeEdit::result);
  const auto same_hour = [](double a, double b) {
    return std::fabs(std::remainder(a - b, kSecondsADay)) < kLessThanAZone;
  };
  return std::fabs(first->result - latest.back()) < kLessThanAZone ||
         (same_hour(first->result, latest.front()) && same_hour(last->result, latest.back()));
}

size_t HourOfDay(double time) {
  constexpr auto kHours = static_cast<int64_t>(detect::kHoursInDay);
  return static_cast<size_t>((std::llround(std::floor(time / detect::kSecondsInHour)) % kHours + kHours) %
                             kHours);
}

// How many of the field's times have fallen in each hour. Where it has few batches, an hour lends to its
// neighbours.
std::array<double, detect::kHoursInDay> UsualHours(const FieldTrial& trial) {
  std::array<double, detect::kHoursInDay> usual{};
  size_t batches = 0;
  for (const detect::FieldSummary* one : detect::UsualOnes(trial.subject.history->recent)) {
    for (size_t hour = 0; one->clock && hour < usual.size(); ++hour) usual[hour] += one->clock->hours[hour];
    batches += one->clock ? 1 : 0;
  }
  if (batches >= detect::kBatchesInWeek) return usual;
  usual = {};
  for (const double time : trial.model.times.latest()) {
    for (const size_t near : {usual.size() - 1, size_t{0}, size_t{1}})
      usual[(HourOfDay(time) + near) % usual.size()] += near == 0 ? 2 : 1;
  }
  return usual;
}

bool FitsUsualHours(const FieldTrial& trial, const std::vector<TimeEdit>& edits) {
  const std::array<double, detect::kHoursInDay> usual = UsualHours(trial);
  std::array<double, 24> fits{};
  for (size_t shift = 0; shift < fits.size(); ++shift) {
    for (const TimeEdit& edit : edits)
      fits[shift] += std::log(usual[(HourOfDay(edit.result) + shift) % 24] + 2);
  }
  const double weight = std::min(1.0, 50 / static_cast<double>(edits.size()));
  const double advantage = weight * (fits[0] - *std::max_element(fits.begin() + 1, fits.end()));
  return advantage >= 1 || (advantage > -kClearMargin && KeepsItsHours(trial.model.times.latest(), edits));
}

// `edits` are in rising order.
double QuantileOf(const std::vector<TimeEdit>& edits, double share) {
  double rest = 0;
  for (const TimeEdit& edit : edits) rest += share * edit.count;
  return std::ranges::find_if(edits, [&](const TimeEdit& edit) { return (rest -= edit.count) < 0; })->result;
}

// In the three calendars that most countries with a summer time follow.
bool ClocksChanged(double from, double to) {
  return std::ranges::any_of(std::array{"America/New_York", "Europe/Berlin", "Australia/Sydney"},
                             [&](const char* name) {
                               const Zone zone(name);
                               return zone.OffsetAt(FromMillis(std::llround(from) * 1000)) !=
                                      zone.OffsetAt(FromMillis(std::llround(to) * 1000));
                             });
}

// Busy hours wander by an hour from day to day, so they cannot tell a zone from its neighbours. Only a feed
// that never pauses can, or one that runs to a timetable: its days start, peak and end to the quarter hour.
bool PinsTheHour(const FieldTrial& trial, std::vector<TimeEdit> edits) {
  using Clock = detect::ClockSummary;
  constexpr double kNoPause = 5 * 60;
  constexpr double kOnTime = 15 * 60;
  std::ranges::sort(edits, {}, &TimeEdit::result);
  std::vector<Clock> week;
  for (const detect::FieldSummary* one : detect::UsualOnes(trial.subject.history->recent)) {
    if (one->clock) week.push_back(*one->clock);
  }
  if (week.size() < detect::kBatchesInWeek || ClocksChanged(week.back().first, edits.back().result))
    return false;
  week.erase(week.begin(), week.end() - detect::kBatchesInWeek);
  const auto follows_on = [&](const Clock& a, const Clock& b) {
    return std::fabs(b.first - a.last) < kNoPause + detect::kSome * (a.last - a.first);
  };
  if (std::ranges::adjacent_find(week, std::not_fn(follows_on)) == week.end() &&
      std::fabs(edits.front().result - trial.model.times.latest().back()) < kNoPause)
    return true;
  const double next_day = edits.front().result + kSecondsADay;
  std::erase_if(edits, [&](const TimeEdit& edit) { return edit.result >= next_day; });
  const std::array edges = {std::pair(&Clock::first, QuantileOf(edits, detect::kTrace)),
                            std::pair(&Clock::middle, QuantileOf(edits, detect::kHalf)),
                            std::pair(&Clock::last, QuantileOf(edits, detect::kAllButTrace))};
  const auto agrees = [&](const Clock& day) {
    return std::ranges::count_if(edges, [&](const auto& edge) {
             return std::fabs(std::remainder(day.*edge.first - edge.second, kSecondsADay)) <= kOnTime;
           }) >= 2;
  };
  return agrees(week.back()) && std::ranges::count_if(week, agrees) >= std::ssize(week) - 1;
}

// An epoch or an offset names a moment, and a time without a zone only a clock's face. The hours tell them
// apart.
MaybeEvidence WeighZone(const FieldTrial& trial, const std::vector<TimeEdit>& edits) {
  const std::vector<double>& latest = trial.model.times.latest();
  const std::vector<profile::SeenTimeFormat>& formats = trial.subject.history->all.times;
  const bool had_zone = formats.empty() || NamesZone(formats[0].pattern);
  const bool named = trial.subject.rezoned;
  const bool has_hours = ResolutionOf(latest) != kSecondsADay;
  if (!named && (!has_hours || had_zone == (!edits[0].source || NamesZone(edits[0].source->pattern))))
    return std::nullopt;
  // Where the zone is all that has changed, nothing else tells it from its neighbours.
  const bool guessed = trial.subject.Found(detect::Kind::kTimeShifted) != nullptr;
  if (has_hours && (guessed ? PinsTheHour(trial, edits) : FitsUsualHours(trial, edits)))
    return Statistical(
        fmt::format("the times in {} fall at their usual hours {}", trial.name(),
                    named ? "in the zone that the repair names" : "if those without a zone are in UTC"));
  return Unproved(
      named ? fmt::format("the hours in {} do not show that the repair names the right zone", trial.name())
            : fmt::format("{} has gained or lost its time zone, and its hours do not show that it is UTC",
                          trial.name()),
      "In which time zone are the old times, and the new?");
}

// Whether the source names the same day and time, in one order of day and month or the other, and in some
// zone.
bool IsSameTime(const Edit& edit, const TimeEdit& read) {
  if (!read.source) return profile::EpochExponent(NumberIn(edit.source).value_or(0)).has_value();
  return read.source->seconds == read.result || WithDayForMonth(read.source->seconds) == read.result;
}

// A field of day counts whose values have become dates.
Evidence WeighDayCounts(const FieldTrial& trial) {
  constexpr double kDaysOfSlack = 366;
  const std::vector<double>& latest = trial.subject.history->all.SortedNumbers();
  const bool near = !latest.empty() && std::ranges::all_of(trial.times, [&](const Edit* edit) {
    const double days = NumberIn(edit->result).value_or(0);
    const double slack = kDaysOfSlack + latest.back() - latest.front();
    return days >= latest.front() - slack && days <= latest.back() + slack;
  });
  if (near && trial.subject.retimed)
    return Statistical(
        fmt::format("as counts of days, the dates in {} follow on from its history", trial.name()));
  return Unproved(fmt::format("history cannot tell whether the times in {} are right", trial.name()),
                  "How do they write them now?");
}

// Nothing if a result is not written as the field's times always were.
std::optional<std::vector<TimeEdit>> ReadEdits(const FieldTrial& trial) {
  std::vector<TimeEdit> edits;
  for (const Edit* edit : trial.times) {
    const std::optional<double> result = trial.model.times.Read(edit->result);
    if (!result) return std::nullopt;
    TimeEdit& read = edits.emplace_back(TimeEdit{.result = *result, .count = edit->count});
    if (TimeText time; ReadTime(edit->source.text(), time)) read.source = time;
  }
  return edits;
}

}  // namespace

MaybeEvidence WeighDates(const FieldTrial& trial) {
  const auto edits = trial.model.times.empty() ? std::nullopt : ReadEdits(trial);
  if (!edits) return std::nullopt;
  const MaybeEvidence century = WeighCentury(trial, *edits);
  return century ? century : WeighDayOrder(trial, *edits);
}

MaybeEvidence WeighTimes(const FieldTrial& trial) {
  if (trial.times.empty()) return std::nullopt;
  if (trial.model.times.empty()) return WeighDayCounts(trial);
  const std::optional<std::vector<TimeEdit>> read = ReadEdits(trial);
  if (!read)
    return Against(fmt::format("the repair does not write {} as its times always were", trial.name()));
  const std::vector<TimeEdit>& edits = *read;
  double near = 0;
  bool same = true;
  bool counted = false;
  for (size_t i = 0; i < edits.size(); ++i) {
    near += trial.model.times.IsNear(edits[i].result) ? trial.times[i]->count : 0;
    same &= IsSameTime(*trial.times[i], edits[i]);
    counted |= NumberIn(trial.times[i]->source).has_value();
  }
  const std::string question = fmt::format("How do they write {} now?", trial.name());
  if (!same && !trial.subject.retimed)
    return Unproved(fmt::format("the repair gives {} other times than it came with", trial.name()), question);
  MaybeEvidence order = WeighDates(trial);
  if (order && !order->proved()) return order;
  if (counted && near * 2 < CountOf(trial.times))
    return Unproved(fmt::format("read that way, the times in {} lie far from its usual ones", trial.name()),
                    question);
  if (MaybeEvidence lost = LostResolution(trial, edits)) return lost;
  if (MaybeEvidence zone = WeighZone(trial, edits)) return zone;
  if (order) return order;
  if (counted)
    return Statistical(
        fmt::format("read that way, the times in {} follow on from its history", trial.name()));
  return Exact(fmt::format("each time in {} can be read in one way only, and is written as it used to be",
                           trial.name()));
}

}  // namespace weir::repair
