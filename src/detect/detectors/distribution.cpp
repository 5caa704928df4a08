#include <algorithm>
#include <cmath>
#include <numeric>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

// The batches to compare with; none for ids, clocks and date parts, whose values are new in every batch.
std::vector<const FieldSummary*> MeasuredBatches(const FieldCase& c, uint64_t least_values) {
  std::vector<const FieldSummary*> past = c.usual();
  std::erase_if(past, [&](const FieldSummary* one) { return one->numbers() < least_values; });
  if (past.size() < kBatchesToLearn || c.now.numbers() < least_values ||
      Ratio(c.now.numbers(), c.now.scalars()) < kNearlyAll)
    return {};
  std::vector<double> drifts;
  std::vector<double> distinct;
  for (const FieldSummary* one : past) {
    if (!std::isnan(one->drift))
      drifts.push_back(one->drift - 1 / std::sqrt(static_cast<double>(one->numbers())));
    distinct.push_back(Ratio(one->distinct, std::min<uint64_t>(one->numbers(), kSeveral)));
  }
  if (IsClock(c.all) || Median(drifts) > kHalf || Median(distinct) < 1 ||
      Ratio(c.all.zeros.count, c.all.numbers()) > kZerosOfCount)
    return {};
  return past;
}

template <typename F>
Forecast PredictFrom(const std::vector<const FieldSummary*>& past, F value_of) {
  std::vector<double> series;
  series.reserve(past.size());
  for (const FieldSummary* one : past) series.push_back(value_of(*one));
  return Predict(series);
}

double WidthOf(const FieldSummary& one) { return one.quantiles.back() - one.quantiles.front(); }

// A quick look that spares most batches the forecasts.
bool QuantileMoved(const FieldSummary& now, const FieldSummary& last) {
  for (size_t i = 0; i < kQuantiles.size(); ++i) {
    if (std::fabs(now.quantiles[i] - last.quantiles[i]) > kQuarter * std::min(WidthOf(last), WidthOf(now)))
      return true;
  }
  return false;
}

MaybeFinding DetectDistribution(const FieldCase& c) {
  static constexpr std::array<const char*, kQuantiles.size()> kNames = {
      "10th percentile", "lower quartile", "median", "upper quartile", "90th percentile"};
  if (c.now.numbers() == 0 || !QuantileMoved(c.summary(), *c.usual().back())) return std::nullopt;
  const std::vector<const FieldSummary*> past = MeasuredBatches(c, kValuesForQuantiles);
  if (past.empty() || IsCategory(c.history)) return std::nullopt;
  const FieldSummary& now = c.summary();
  const double width = PredictFrom(past, WidthOf).center;
  if (width <= 0) return std::nullopt;
  std::array<Forecast, kQuantiles.size()> forecasts;
  for (size_t i = 0; i < forecasts.size(); ++i)
    forecasts[i] = PredictFrom(past, [&](const FieldSummary& one) { return one.quantiles[i]; });
  const double skew = (forecasts.back().center - forecasts[kMedian].center) / width;
  const double luck = width / std::sqrt(std::min<double>(now.numbers(), profile::kMaxSample));
  for (const size_t i : {kMedian, kMedian - 1, kMedian + 1, kMedian - 2, kMedian + 2}) {
    // The long tail of a skewed field is where the world shows first.
    if ((i > kMedian && skew > kSkewed) || (i < kMedian && skew < 1 - kSkewed)) continue;
    const Forecast& forecast = forecasts[i];
    if (std::fabs(now.quantiles[i] - forecast.center) <
        (c.context.bar + kSurpriseOfHeavyTails) * std::max(forecast.spread, kHalf * luck))
      continue;
    // In a field with clusters, an outer quantile leaps when a few values change sides. The next one must
    // agree.
    const size_t inner = std::clamp<size_t>(i, kMedian - 1, kMedian + 1);
    if (std::fabs(now.quantiles[inner] - forecasts[inner].center) <
        std::max(kWithinLuck * forecasts[inner].spread, kSome * width))
      continue;
    // What swings between batches by more than sampling explains has heavy tails, and must go twice as far.
    const double swing =
        std::max(forecast.high - forecast.low, forecasts[kMedian].high - forecasts[kMedian].low);
    const bool calm = swing < kWithinLuck * luck && std::max(skew, 1 - skew) <= kSkewed;
    if (forecast.Beyond(now.quantiles[i]) <
        std::max((calm ? 1 : 2) * kWidthsOfShift * width, i == kMedian && !calm ? 2 * swing : swing))
      continue;
    Finding finding = c.Found(Kind::kDistributionChanged, Severity::kWarning, 0);
    if (forecast.center > 0 && now.quantiles[i] > 0)
      finding.detail.ratio = now.quantiles[i] / forecast.center;
    return Worded(std::move(finding),
                  fmt::format("the {} of {} went from about {} to {}", kNames[i], c.name(),
                              AsFigure(forecast.center), AsFigure(now.quantiles[i])),
                  fmt::format("{} of {} to {}", kNames[i], AsFigure(forecast.low), AsFigure(forecast.high)),
                  AsFigure(now.quantiles[i]));
  }
  return std::nullopt;
}

// The standard error of the sample's mean, as a part of it.
double LuckOfMean(const profile::FieldProfile& field) {
  const std::vector<double>& numbers = field.SortedNumbers();
  const double sum = std::accumulate(numbers.begin(), numbers.end(), 0.0);
  const double squares = std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0);
  return std::sqrt(std::max(Ratio(squares, sum * sum) - Ratio(1, numbers.size()), 0.0));
}

MaybeFinding DetectSum(const FieldCase& c) {
  if (c.context.extent != Extent::kBatch || !c.context.usual_volume ||
      Ratio(c.all.negatives.count, c.all.numbers()) > kFew)
    return std::nullopt;
  const FieldSummary& last = *c.usual().back();
  const double step = Ratio(Ratio(c.now.sum, c.now.numbers()), Ratio(last.sum, last.numbers()));
  if ((step > std::sqrt(kFallOfSum) && step < std::sqrt(kRiseOfSum)) ||
      Ratio(c.now.negatives.count, c.now.numbers()) > kFew || IsCategory(c.history) ||
      Ratio(c.now.numbers(), last.numbers()) < kMost)
    return std::nullopt;
  const std::vector<const FieldSummary*> past = MeasuredBatches(c, 1);
  if (past.size() < 2 * kBatchesToLearn || c.now.sum <= 0) return std::nullopt;
  if (std::any_of(past.begin(), past.end(), [](const FieldSummary* one) { return one->sum <= 0; }))
    return std::nullopt;
  // A few values make a steady sum only if they are the same few every time, such as one for each account.
  if (c.now.numbers() < kValuesForQuantiles &&
      std::any_of(past.begin(), past.end(),
                  [&](const FieldSummary* one) { return one->numbers() != c.now.numbers(); }))
    return std::nullopt;
  // By the value, so that neither the number of rows nor that of empties moves it.
  const Forecast forecast =
      PredictFrom(past, [](const FieldSummary& one) { return std::log(one.sum / one.numbers()); });
  const double now = std::log(c.now.sum / c.now.numbers());
  const double ratio = std::exp(now - forecast.center);

  if (ratio > kFallOfSum && ratio < kRiseOfSum) return std::nullopt;
  // Where a few large values make the sum, as among prices or limits, it moves whenever one of them does.
  const double luck = std::max(
      {LuckOfMean(c.now), LuckOfMean(c.all), c.all.decimals.high == 0 ? 1 / std::sqrt(c.now.sum) : 0});
  if (c.role() != Role::kMeasure || std::fabs(now - forecast.center) < c.context.bar * luck)
    return std::nullopt;
  if (std::fabs(now - forecast.center) < (c.context.bar + 2) * std::max(forecast.spread, kLeastSpread))
    return std::nullopt;
  if (forecast.Beyond(now) < std::max(kSumBeyondPast, kHalf * (forecast.high - forecast.low)))
    return std::nullopt;
  // A rise is told better by the quantile that moved, and a few large values can make one in a skewed field.
  if (ratio > 1 && (DetectDistribution(c) || past.back()->scatter > kWideScatter)) return std::nullopt;
  Finding finding = c.Found(Kind::kVolumeChanged, Severity::kWarning, 0);
  finding.detail.ratio = ratio;
  return Worded(std::move(finding),
                fmt::format("{} adds up to {}, {} of the usual, though the rows are as many as ever",
                            c.name(), AsFigure(c.now.sum), AsPercent(ratio)),
                "a sum of about " + AsFigure(c.now.sum / ratio), AsFigure(c.now.sum));
}

const FieldDetectorRegistration kDistributionDetector(FieldGroup::kStatistics, 30, DetectDistribution);
const FieldDetectorRegistration kSumDetector(FieldGroup::kStatistics, 20, DetectSum);

}  // namespace
}  // namespace weir::detect
