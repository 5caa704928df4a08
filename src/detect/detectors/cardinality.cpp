#include <algorithm>
#include <cmath>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

// Variety can be measured only while a fair number of the sample's pairs are equal.
double PairsIn(const FieldSummary& one) {
  const double size = one.distinct > profile::kMaxValues
                          ? std::min<double>(one.scalars(), kMost * profile::kMaxSample)
                          : one.scalars();
  return size * (size - 1) / 2 + 1;
}

MaybeFinding DetectCardinality(const FieldCase& c) {
  if (c.now.scalars() < kValuesForShape || c.now.zeros.count * 2 > c.now.scalars() ||
      c.all.zeros.count * 2 > c.all.scalars())
    return std::nullopt;
  const FieldSummary& now = c.summary();
  if (std::fabs(std::log(now.variety / c.usual().back()->variety)) < std::log(2.0)) return std::nullopt;
  std::vector<double> series;
  double ceiling = PairsIn(now);
  for (const FieldSummary* one : c.usual()) {
    if (one->scalars() >= kValuesForShare) ceiling = std::min(ceiling, PairsIn(*one));
  }
  ceiling /= kValuesForShape;
  for (const FieldSummary* one : c.usual()) {
    if (one->scalars() >= kValuesForShare)
      series.push_back(std::log(std::min<double>(one->variety, ceiling)));
  }
  if (series.size() < kBatchesToLearn) return std::nullopt;
  const Forecast forecast = Predict(series);
  const double variety = std::log(std::min<double>(now.variety, ceiling));
  if (forecast.Beyond(variety) < std::max(std::log(kChangeOfVariety), forecast.high - forecast.low))
    return std::nullopt;
  if (std::fabs(variety - forecast.center) < (c.context.bar + kSurpriseOfHeavyTails) * forecast.spread)
    return std::nullopt;
  // The records of a burst share their moment, and measures with decimals tie when they reach a cap.
  if (IsClock(c.all) ||
      (c.all.decimals.high != 0 && variety > std::log(static_cast<double>(kValuesForShare))))
    return std::nullopt;

  const auto words = [](uint64_t distinct) {
    return distinct > profile::kMaxValues ? fmt::format("over {} distinct values", profile::kMaxValues)
                                          : fmt::format("{} distinct values", distinct);
  };
  const std::string before = words(c.usual().back()->distinct);
  const std::string_view way = variety < forecast.center ? "repeats its values far more than before"
                                                         : "has far more different values than before";
  return Worded(
      c.Found(Kind::kCardinalityChanged, Severity::kWarning, 0),
      fmt::format("{} {}: two records share a value 1 time in {}, and did 1 time in {}", c.name(), way,
                  AsFigure(std::round(now.variety)), AsFigure(std::round(c.usual().back()->variety))),
      before, words(now.distinct));
}

const FieldDetectorRegistration kCardinalityDetector(FieldGroup::kStatistics, 40, DetectCardinality);

}  // namespace
}  // namespace weir::detect
