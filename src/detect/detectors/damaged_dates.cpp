// Times that still parse, and have lost their finer parts or exchanged day and month.

#include <algorithm>

#include "detect/detectors/registry.h"
#include "time/calendar.h"

namespace weir::detect {
namespace {

constexpr double kDay = kResolutions[kByDay];
constexpr std::array<const char*, kResolutions.size()> kResolutionNames = {"second", "minute", "hour", "day"};

MaybeFinding DetectCoarseTimes(const FieldCase& c) {
  if (c.usual().empty() || !c.usual().back()->clock || c.usual().back()->clock->resolution == kByDay)
    return std::nullopt;
  const std::optional<ClockSummary>& now = c.summary().clock;
  if (!now || now->resolution <= c.usual().back()->clock->resolution) return std::nullopt;
  uint8_t before = 0;
  uint64_t distinct = 0;
  for (const FieldSummary* one : c.usual()) {
    if (!one->clock) continue;
    before = std::max(before, one->clock->resolution);
    distinct = std::max(distinct, one->distinct);
  }
  if (now->resolution <= before) return std::nullopt;
  // Whole days make many times fall together.
  const auto witnesses =
      static_cast<double>(now->resolution == kByDay ? std::min(c.now.scalars(), distinct) : c.now.Distinct());
  // People and schedules like round times, so each is worth no more than a digit.
  const std::optional<Severity> severity = c.context.SeverityOf(-witnesses * std::log(kSome));
  if (!severity) return std::nullopt;
  Finding finding = c.Found(Kind::kPrecisionLost, *severity, 0);
  finding.subject = "time";
  const std::string expected = fmt::format("times to the {}", kResolutionNames[before]);
  const std::string observed = fmt::format("times to the {}", kResolutionNames[now->resolution]);
  return Worded(std::move(finding),
                now->resolution == kByDay
                    ? c.name() + " lost its time of day: every value is at midnight"
                    : fmt::format("{} has only {}; it had {}", c.name(), observed, expected),
                expected, observed);
}

// Where the batch's middle time should lie, and how far off it may be.
struct Expectation {
  double middle = 0;
  double slack = 0;
};

std::optional<Expectation> ExpectMiddle(const FieldCase& c, bool day_first) {
  const auto middle_of = [&](const FieldSummary& one) {
    if (!one.clock) return std::nan("");
    return day_first ? WithDayForMonth(one.clock->middle).value_or(one.clock->middle) : one.clock->middle;
  };
  const auto seconds = [](const std::optional<Time>& time) { return time ? SecondsOf(*time) : std::nan(""); };
  if (const std::optional<Forecast> lag = c.context.at.outer ? c.Foresee([&](const FieldSummary& one) {
        return middle_of(one) - seconds(one.at.outer);
      })
                                                             : std::nullopt)
    return Expectation{seconds(c.context.at.outer) + lag->center, lag->high - lag->low + kDaysOfSlack * kDay};
  const std::optional<Forecast> next = c.Foresee(middle_of);
  if (!next) return std::nullopt;
  const double since =
      static_cast<double>(c.unlearned_batches) * (next->center - middle_of(*c.usual().back()));
  return Expectation{next->center + since, next->high - next->low + kDaysOfSlack * kDay};
}

MaybeFinding DetectDayForMonth(const FieldCase& c) {
  if (c.now.times.size() != 1 || c.all.times.size() != 1 || c.usual().empty() || !c.usual().back()->clock)
    return std::nullopt;
  const profile::SeenTimeFormat& known = c.all.times[0];
  const bool open_order = known.pattern.find("%1") != std::string::npos;
  if ((open_order && !known.style.DayFirst()) || known.pattern.find("%b") != std::string::npos)
    return std::nullopt;
  const bool day_first = open_order && *known.style.DayFirst();
  const std::vector<double> times = TimesOf(c.now);
  if (times.empty() ||
      (!day_first && std::fabs(times.back() - c.usual().back()->clock->last) < kDaysOffBySwap * kDay &&
       std::fabs(times.front() - c.usual().back()->clock->first) < kDaysOffBySwap * kDay))
    return std::nullopt;
  const std::optional<Expectation> expected = ExpectMiddle(c, day_first);
  if (!expected) return std::nullopt;
  const double reach = expected->slack + c.usual().back()->clock->last - c.usual().back()->clock->first;
  uint64_t mended = 0;
  uint64_t spoilt = 0;
  for (const double time : times) {
    const std::optional<double> turned = WithDayForMonth(time);
    const double as_before = std::fabs((day_first ? turned.value_or(time) : time) - expected->middle);
    const double exchanged = turned ? std::fabs((day_first ? time : *turned) - expected->middle) : HUGE_VAL;
    mended += exchanged <= reach && as_before > std::max(2 * reach, kDaysOffBySwap * kDay) ? 1 : 0;
    spoilt += exchanged > reach ? 1 : 0;
  }
  if (Ratio(mended, times.size()) < kSome || Ratio(spoilt, times.size()) > kSome) return std::nullopt;
  const std::string before = SpellPattern(known.pattern, known.style, day_first);
  std::string now = before;
  for (char& directive : now) directive = directive == 'd' ? 'm' : (directive == 'm' ? 'd' : directive);
  // Without a date from elsewhere, a long pause of the feed may look the same.
  Finding finding = c.Found(Kind::kFormatChanged, BreakingIf(c.learned() || c.context.at.outer), 0);
  finding.subject = "day for month";
  finding.detail.format = FormatChange::kTime;
  finding.detail.expected_format = before;
  finding.detail.observed_format = now;
  finding.detail.expected_example = known.example;
  finding.detail.observed_example = c.now.times[0].example;
  return Worded(
      std::move(finding),
      fmt::format("{} has day and month exchanged: {} follows on from its history only if read as {}",
                  c.name(), AsQuoted(c.now.times[0].example), now),
      before, now);
}

const FieldDetectorRegistration kDayForMonthDetector(FieldGroup::kValues, 36, DetectDayForMonth);
const FieldDetectorRegistration kCoarseTimesDetector(FieldGroup::kValues, 64, DetectCoarseTimes);

}  // namespace
}  // namespace weir::detect
