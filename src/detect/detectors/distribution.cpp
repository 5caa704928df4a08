#include <algorithm>
#include <cmath>

#include "detect/detectors/detectors.h"

namespace weir::detect {
namespace {

constexpr uint64_t kValuesForQuantiles = 15;

// The batches to compare with; none for ids, clocks and date parts, whose values are new in every batch.
std::vector<const Snapshot*> MeasuredBatches(const FieldCase& c, uint64_t least_values) {
  std::vector<const Snapshot*> past = c.usual();
  std::erase_if(past, [&](const Snapshot* one) { return one->numbers() < least_values; });
  if (past.size() < kBatchesToLearn || c.now.numbers() < least_values ||
      c.now.numbers() * 10 < c.now.scalars() * 9)
    return {};
  std::vector<double> drifts;
  std::vector<double> distinct;
  for (const Snapshot* one : past) {
    if (!std::isnan(one->drift))
      drifts.push_back(one->drift - 1 / std::sqrt(static_cast<double>(one->numbers())));
    distinct.push_back(Ratio(one->distinct, std::min<uint64_t>(one->numbers(), 3)));
  }
  const bool clock =
      !c.all.magnitudes.empty() && profile::EpochExponent(c.all.magnitudes.back().high) && NarrowRange(c.all);
  if (clock || Median(drifts) > 0.5 || Median(distinct) < 1 || c.all.zeros.count * 10 > c.all.numbers() * 8)
    return {};
  return past;
}

template <typename F>
Forecast PredictFrom(const std::vector<const Snapshot*>& past, F value_of) {
  std::vector<double> series;
  series.reserve(past.size());
  for (const Snapshot* one : past) series.push_back(value_of(*one));
  return Predict(series);
}

double WidthOf(const Snapshot& one) { return one.quantiles.back() - one.quantiles.front(); }

}  // namespace

MaybeFinding DetectDistribution(const FieldCase& c) {
  static constexpr std::array<const char*, kQuantiles.size()> kNames = {
      "10th percentile", "lower quartile", "median", "upper quartile", "90th percentile"};
  const std::vector<const Snapshot*> past = MeasuredBatches(c, kValuesForQuantiles);
  if (past.empty() || IsCategory(c.history)) return std::nullopt;
  const Snapshot& now = c.summary();
  const Forecast width = PredictFrom(past, WidthOf);
  if (width.center <= 0) return std::nullopt;
  const double luck = width.center / std::sqrt(std::min<double>(now.numbers(), profile::kMaxSample));
  for (const size_t i : {2, 1, 3, 0, 4}) {
    const Forecast forecast = PredictFrom(past, [&](const Snapshot& one) { return one.quantiles[i]; });
    // The long tail of a skewed field is where the world shows first.
    const double middle = PredictFrom(past, [](const Snapshot& one) { return one.quantiles[2]; }).center;
    const double top = PredictFrom(past, [](const Snapshot& one) { return one.quantiles.back(); }).center;
    const double skew = (top - middle) / width.center;
    if ((i > 2 && skew > 0.65) || (i < 2 && skew < 0.35)) continue;
    const double gap = std::fabs(now.quantiles[i] - forecast.center);
    const double beyond = forecast.Beyond(now.quantiles[i]);
    if (gap < (c.context.bar + 4) * std::max(forecast.spread, 0.5 * luck)) continue;
    if (beyond < 0.3 * width.center || beyond < forecast.high - forecast.low) continue;
    return Worded(c.Found(Kind::kDistributionChanged, Severity::kWarning, 0),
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
  std::vector<const Snapshot*> past = MeasuredBatches(c, 1);
  if (past.size() < 2 * kBatchesToLearn || c.now.sum <= 0) return std::nullopt;
  if (std::any_of(past.begin(), past.end(), [](const Snapshot* one) { return one->sum <= 0; }))
    return std::nullopt;
  // By the value, so that neither the number of rows nor that of empties moves it.
  const Forecast forecast =
      PredictFrom(past, [](const Snapshot& one) { return std::log(one.sum / one.numbers()); });
  const double now = std::log(c.now.sum / c.now.numbers());
  const double ratio = std::exp(now - forecast.center);
  const double luck = 2 * past.back()->scatter / std::sqrt(c.now.numbers()) *
                      (c.now.numbers() * 2 < past.back()->numbers() ? 1 : 0);
  if (ratio > 0.75 && ratio < 1.5) return std::nullopt;
  if (std::fabs(now - forecast.center) < (c.context.bar + 2) * std::max({forecast.spread, luck, 0.01}))
    return std::nullopt;
  if (forecast.Beyond(now) < std::max(0.2, 0.5 * (forecast.high - forecast.low))) return std::nullopt;
  // A rise is told better by the quantile that moved, and a few large values can make one in a skewed field.
  if (ratio > 1 && (DetectDistribution(c) || past.back()->scatter > 0.25)) return std::nullopt;
  Finding finding = c.Found(Kind::kVolumeChanged, Severity::kWarning, 0);
  finding.detail.Set("ratio", ratio);
  return Worded(std::move(finding),
                fmt::format("{} adds up to {}, {} of the usual, though the rows are as many as ever",
                            c.name(), AsFigure(c.now.sum), AsPercent(ratio)),
                "a sum of about " + AsFigure(c.now.sum / ratio), AsFigure(c.now.sum));
}

}  // namespace weir::detect
