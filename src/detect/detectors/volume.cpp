#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "base/text.h"
#include "detect/detectors/registry.h"
#include "detect/rhythm.h"

namespace weir::detect {
namespace {

// 100, 250, 2,000 and their like, and the sizes of a spreadsheet and of a buffer.
bool IsPageSize(uint64_t records) {
  constexpr std::array<uint64_t, 4> kRound = {10, 20, 25, 50};
  constexpr uint64_t kSmallestBuffer = 1024;
  if (records < kValuesForRule) return false;
  if (records + 1 >= kSmallestBuffer && (std::has_single_bit(records) || std::has_single_bit(records + 1)))
    return true;
  while (records % 10 == 0 && records > kRound.back()) records /= 10;
  return std::ranges::count(kRound, records) != 0;
}

struct ExpectedVolume {
  Forecast any_time;
  Forecast forecast;
  std::string_view phase;
  std::vector<const BatchSummary*> usual;

  double records() const { return std::max(std::exp(forecast.center) - kHalf, kHalf); }
  double Surprise(double value) const {
    return (value - forecast.center) / std::max(forecast.spread, kTrace);
  }
};

std::optional<ExpectedVolume> ExpectVolume(const BatchCase& c) {
  ExpectedVolume expected{.usual = UsualOnes(c.past.recent)};
  std::vector<double> series;
  series.reserve(expected.usual.size());
  for (const BatchSummary* one : expected.usual) series.push_back(LogCount(one->records));
  if (c.series == kWindowSeries || series.size() < (c.now.records == 0 ? 1 : kBatchesToLearn))
    return std::nullopt;
  expected.forecast = expected.any_time = Predict(series);
  const std::optional<PhaseForecast> by_phase =
      c.now.at.dated ? PredictByPhase(c.past.volumes, c.now.at.time) : std::nullopt;
  if (by_phase && by_phase->forecast.spread < expected.any_time.spread)
    std::tie(expected.forecast, expected.phase) = std::tie(by_phase->forecast, by_phase->phase);
  return expected;
}

bool IsOddVolume(const BatchCase& c, const ExpectedVolume& expected) {
  const auto records = static_cast<double>(c.now.records);
  if (std::fabs(expected.records() - records) < kLuckOfCount * std::sqrt(expected.records())) return false;
  if (c.now.records == 0) return expected.any_time.low >= 0;
  const double value = LogCount(c.now.records);
  const double surprise = std::fabs(expected.Surprise(value));
  const double ratio = records / expected.records();
  if (ratio > 1)
    return ratio > kRiseOfVolume && value > expected.any_time.high + std::log(kRiseOverPeak) &&
           surprise >= kSurpriseOfRise;
  // Before a first weekend has been seen, a quiet day may be one.
  if (c.now.at.dated && c.now.at.time - expected.usual.front()->at.time < std::chrono::weeks(1) &&
      expected.usual.size() < kBatchesInWeek)
    return false;
  return ratio < kFallOfVolume &&
         (value < expected.any_time.low - std::log(surprise >= kSurpriseOfFall ? kFallBelowLowest : 2) ||
          (surprise >= kSurpriseOfFallInPhase && value < expected.forecast.low - std::log(kRiseOverPeak)));
}

// A round count that chance would hardly give: below the usual, or twice running where counts vary.
bool IsPageLimit(const BatchCase& c, const ExpectedVolume& expected) {
  const auto same = [&](const BatchSummary* one) { return one->records == c.now.records; };
  if (c.series != kFileSeries || !IsPageSize(c.now.records) ||
      std::any_of(expected.usual.begin(), expected.usual.end() - 1, same))
    return false;
  const double surprise = expected.Surprise(LogCount(c.now.records));
  const double chance = std::exp(-surprise * surprise / 2) /
                        (std::sqrt(2 * std::numbers::pi) * std::max(expected.forecast.spread, kTrace) *
                         static_cast<double>(c.now.records));
  if (same(expected.usual.back())) return !RepeatsRows(c.context.arrives);
  // A feed may have days of several sizes.
  const auto records = static_cast<double>(c.now.records);
  const auto near = std::ranges::count_if(expected.usual, [&](const BatchSummary* one) {
    return std::fabs(static_cast<double>(one->records) - records) <= kSome * records;
  });
  const double chance_by_past = Ratio(near, expected.usual.size()) / (2 * kSome * records);
  return records < kNearlyAll * expected.records() && std::max(chance, chance_by_past) < kChanceOfRoundCount;
}

MaybeFinding DetectVolume(const BatchCase& c) {
  std::optional<ExpectedVolume> expected = ExpectVolume(c);
  if (!expected) return std::nullopt;
  const bool limit = IsPageLimit(c, *expected);
  bool odd = IsOddVolume(c, *expected);
  if (const auto peak = c.now.at.dated && c.series == kFileSeries
                            ? FindMonthlyPeak(c.past.volumes, c.now.at.time)
                            : std::nullopt) {
    ExpectedVolume lifted{.phase = "this day of the month", .usual = expected->usual};
    const double center = expected->forecast.center + peak->lift;
    lifted.any_time = lifted.forecast = {center, expected->forecast.spread, center, center};
    // One month may have been chance, so it only excuses.
    const bool due = peak->months >= kMonthsToExpectPeak &&
                     std::fabs(peak->lift) > c.context.bar * expected->forecast.spread;
    odd = IsOddVolume(c, lifted) && (odd || due);
    if (due) expected = lifted;
  }
  const double ratio = static_cast<double>(c.now.records) / expected->records();
  // A table that has never moved so far at once has been cut short.
  const bool cut_short = c.context.arrives == Arrives::kSnapshots && ratio < 1 - kLostBySnapshot &&
                         expected->records() >= kValuesForShape &&
                         expected->any_time.Beyond(LogCount(c.now.records)) >
                             std::max(expected->any_time.high - expected->any_time.low, kLostBySnapshot);
  if (!odd && !limit && !cut_short) return std::nullopt;

  const std::string observed = Count(static_cast<int64_t>(c.now.records), "record");
  return Worded(
      {.kind = Kind::kVolumeChanged,
       .severity = BreakingIf(cut_short),
       .subject = ratio < 1 || limit ? "fewer" : "more",
       .detail = {.ratio = ratio}},
      fmt::format("the {} {}{}, {} of the usual{}{}{}", cut_short ? "snapshot has only" : "feed brought",
                  limit ? "exactly " : "", observed, AsPercent(ratio), expected->phase.empty() ? "" : " for ",
                  expected->phase, limit ? ", as if a page limit had cut it short" : ""),
      "about " + Count(std::llround(expected->records()), "record"), observed);
}

MaybeFinding DetectSize(const BatchCase& c) {
  const BatchSummary& now = c.now;
  std::vector<double> series;
  for (const BatchSummary* one : UsualOnes(c.past.recent)) {
    if (one->bytes != 0) series.push_back(std::log(Ratio(one->bytes, one->records)));
  }
  if (series.size() < kBatchesToLearn || now.records < kFewValues || now.bytes == 0) return std::nullopt;
  const Forecast forecast = Predict(series);
  const double size = Ratio(now.bytes, now.records);
  const double ratio = size / std::exp(forecast.center);
  if (forecast.Beyond(std::log(size)) < std::log(kChangeOfSize) ||
      std::fabs(std::log(ratio)) < (c.context.bar + kSurpriseOfHeavyTails) * forecast.spread)
    return std::nullopt;
  const std::string before = fmt::format("about {:.0f} bytes", size / ratio);
  return Worded({.kind = Kind::kSizeChanged, .severity = Severity::kWarning, .detail = {.ratio = ratio}},
                fmt::format("records went from {} to {:.0f} on average", before, size), before + " a record",
                fmt::format("{:.0f} bytes", size));
}

const BatchDetectorRegistration kVolumeDetector(BatchGroup::kRows, 30, DetectVolume);
const BatchDetectorRegistration kSizeDetector(BatchGroup::kRecords, 10, DetectSize);

}  // namespace
}  // namespace weir::detect
