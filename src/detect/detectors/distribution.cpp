#include <algorithm>
#include <cmath>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

constexpr uint64_t kValuesForQuantiles = 15;

// The batches to compare with; none for ids, clocks and date parts, whose values are new in every batch.
std::vector<const FieldSummary*> MeasuredBatches(const FieldCase& c, uint64_t least_values) {
  std::vector<const FieldSummary*> past = c.usual();
  std::erase_if(past, [&](const FieldSummary* one) { return one->numbers() < least_values; });
  if (past.size() < kBatchesToLearn || c.now.numbers() < least_values ||
      c.now.numbers() * 10 < c.now.scalars() * 9)
    return {};
  std::vector<double> drifts;
  std::vector<double> distinct;
  for (const FieldSummary* one : past) {
    if (!std::isnan(one->drift))
      drifts.push_back(one->drift - 1 / std::sqrt(static_cast<double>(one->numbers())));
    distinct.push_back(Ratio(one->distinct, std::min<uint64_t>(one->numbers(), 3)));
  }
  if (IsClock(c.all) || Median(drifts) > 0.5 || Median(distinct) < 1 ||
      c.all.zeros.count * 10 > c.all.numbers() * 8)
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
    if (std::fabs(now.quantiles[i] - last.quantiles[i]) > 0.25 * std::min(WidthOf(last), WidthOf(now)))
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
  const double skew = (forecasts.back().center - forecasts[2].center) / width;
  const double luck = width / std::sqrt(std::min<double>(now.numbers(), profile::kMaxSample));
  for (const size_t i : {2, 1, 3, 0, 4}) {
    // The long tail of a skewed field is where the world shows first.
    if ((i > 2 && skew > 0.62) || (i < 2 && skew < 0.38)) continue;
    const Forecast& forecast = forecasts[i];
    if (std::fabs(now.quantiles[i] - forecast.center) <
        (c.context.bar + 4) * std::max(forecast.spread, 0.5 * luck))
      continue;
    // In a field with clusters, an outer quantile leaps when a few values change sides. The next one must
    // agree.
    const size_t inner = std::clamp<size_t>(i, 1, 3);
    if (std::fabs(now.quantiles[inner] - forecasts[inner].center) <
        std::max(3 * forecasts[inner].spread, 0.1 * width))
      continue;
    // What swings between batches by more than sampling explains has heavy tails, and must go twice as far.
    const double swing = std::max(forecast.high - forecast.low, forecasts[2].high - forecasts[2].low);
    const bool calm = swing < 3 * luck && skew >= 0.38 && skew <= 0.62;
    if (forecast.Beyond(now.quantiles[i]) <
        std::max((calm ? 0.3 : 0.6) * width, i == 2 && !calm ? 2 * swing : swing))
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

MaybeFinding DetectSum(const FieldCase& c) {
  if (c.context.extent != Extent::kBatch || !c.context.usual_volume ||
      c.all.negatives.count * 20 > c.all.numbers())
    return std::nullopt;
  const FieldSummary& last = *c.usual().back();
  const double step = Ratio(Ratio(c.now.sum, c.now.numbers()), Ratio(last.sum, last.numbers()));
  if ((step > 0.85 && step < 1.25) || c.now.negatives.count * 20 > c.now.numbers() || IsCategory(c.history) ||
      c.now.numbers() * 10 < last.numbers() * 7)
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

  if (ratio > 0.75 && ratio < 1.5) return std::nullopt;
  if (std::fabs(now - forecast.center) < (c.context.bar + 2) * std::max(forecast.spread, 0.01))
    return std::nullopt;
  if (forecast.Beyond(now) < std::max(0.2, 0.5 * (forecast.high - forecast.low))) return std::nullopt;
  // A rise is told better by the quantile that moved, and a few large values can make one in a skewed field.
  if (ratio > 1 && (DetectDistribution(c) || past.back()->scatter > 0.25)) return std::nullopt;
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
