#include "detect/statistics.h"

#include "detect/thresholds.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weir::detect {
namespace {

// Half of a normal distribution lies within the first of these standard deviations, and 85% within the last.
constexpr double kNormalMedianDeviation = 0.674;
constexpr double kOuterDeviations = 0.85;
constexpr double kNormalOuterDeviation = 1.44;

// On this scale the sampling variance of a rate is 1/4n, whatever the rate.
double ToAngle(double rate) { return std::asin(std::sqrt(std::clamp(rate, 0.0, 1.0))); }
double FromAngle(double angle) { return std::pow(std::sin(std::clamp(angle, 0.0, std::numbers::pi / 2)), 2); }

}  // namespace

double Median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return Quantile(values, kHalf);
}

double Quantile(const std::vector<double>& sorted, double at) {
  if (sorted.empty()) return 0;
  const double place = at * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<size_t>(place);
  if (below + 1 >= sorted.size()) return sorted.back();
  return sorted[below] + (place - static_cast<double>(below)) * (sorted[below + 1] - sorted[below]);
}

double RobustSpread(const std::vector<double>& values, double center) {
  std::vector<double> deviations;
  deviations.reserve(values.size());
  for (const double value : values) deviations.push_back(std::fabs(value - center));
  std::sort(deviations.begin(), deviations.end());
  return std::max(Quantile(deviations, kHalf) / kNormalMedianDeviation,
                  Quantile(deviations, kOuterDeviations) / kNormalOuterDeviation);
}

double WidenedForFew(double spread, size_t points) {
  return spread * (1 + kPointsLostToLuck / static_cast<double>(points));
}

double KolmogorovDistance(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = 0;
  for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
    const double value = std::min(a[i], b[j]);
    while (i < a.size() && a[i] <= value) ++i;
    while (j < b.size() && b[j] <= value) ++j;
    largest = std::max(largest, std::fabs(Ratio(i, a.size()) - Ratio(j, b.size())));
  }
  return largest;
}

double ChanceOfRun(double clean, double run) {
  double chance = 1;
  for (int i = 1; i <= run && chance > 1e-30 && i <= 1000; ++i) chance *= i / (clean + i);
  return chance;
}

double Divergence(double rate, double expected) {
  const auto term = [](double p, double q) { return p > 0 ? p * std::log(p / std::max(q, 1e-12)) : 0; };
  return std::max(term(rate, expected) + term(1 - rate, 1 - expected), 0.0);
}

double EvidenceOfRise(Rate now, Rate past) {
  if (now.share() <= past.share() || past.total == 0) return 0;
  const double pooled = Ratio(now.hits + past.hits, now.total + past.total);
  return now.total * Divergence(now.share(), pooled) + past.total * Divergence(past.share(), pooled);
}

Forecast Predict(const std::vector<double>& series) {
  if (series.empty()) return {};
  const auto [lowest, highest] = std::minmax_element(series.begin(), series.end());
  Forecast level{.center = Median(series), .low = *lowest, .high = *highest};
  level.spread = RobustSpread(series, level.center);
  if (series.size() > kSeveral) {
    std::vector<double> steps;
    for (size_t i = 1; i < series.size(); ++i) steps.push_back(series[i] - series[i - 1]);
    const double trend = Median(steps);
    const double spread = RobustSpread(steps, trend);
    if (spread < level.spread) {
      const auto [fall, rise] = std::minmax_element(steps.begin(), steps.end());
      level = {.center = series.back() + trend,
               .spread = spread,
               .low = series.back() + std::min(*fall, 0.0),
               .high = series.back() + std::max(*rise, 0.0)};
    }
  }
  level.spread = WidenedForFew(level.spread, series.size());
  return level;
}

RateBand BandOf(const std::vector<Rate>& past) {
  Rate pooled;
  double batches = 0;
  for (const Rate& rate : past) {
    pooled.hits += rate.hits;
    pooled.total += rate.total;
    batches += rate.total > 0 ? 1 : 0;
  }
  if (batches == 0) return {.high = 1};
  const double usual =
      std::clamp(pooled.share(), kHitsOfUnseen / pooled.total, 1 - kHitsOfUnseen / pooled.total);
  RateBand band{.usual = pooled.share(), .low = usual, .high = usual, .total = pooled.total};

  // Pearson's dispersion, less what chance alone would often give.
  double squares = 0;
  for (const Rate& rate : past) {
    if (rate.total == 0) continue;
    squares += std::pow(rate.hits - rate.total * usual, 2) / (rate.total * usual * (1 - usual));
    // A rate that a past batch surely had is never a surprise.
    const double luck = 1 / std::sqrt(rate.total);
    band.high = std::max(band.high, FromAngle(ToAngle(rate.share()) - luck * kLuckOfPastRate));
    band.low = std::min(band.low, FromAngle(ToAngle(rate.share()) + luck * kLuckOfPastRate));
  }
  const double excess = squares / std::max(batches - 1, 1.0) - 1 - std::sqrt(2 / batches);
  band.swing = std::sqrt(std::max(excess, 0.0) * batches / (4 * pooled.total));
  const double reach = kWithinLuck * band.swing * (1 + 2 / batches);
  band.high = std::max(band.high, FromAngle(ToAngle(usual) + reach));
  band.low = std::min(band.low, FromAngle(ToAngle(usual) - reach));
  return band;
}

double RateBand::Surprise(Rate now) const {
  const double rate = now.share();
  if (now.total == 0 || total == 0 || (rate >= low && rate <= high)) return 0;
  const double trials = 1 / (1 / now.total + 1 / total);
  return rate > high ? std::sqrt(2 * trials * Divergence(rate, high))
                     : -std::sqrt(2 * trials * Divergence(rate, low));
}

}  // namespace weir::detect
