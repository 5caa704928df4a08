#include "repair/proof/mixture.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace weir::repair {
namespace {

// The chance of the value where this share has changed, over its chance where none has.
double Lift(double odds, double share) {
  return std::log(1 - share + share * std::exp(std::clamp(odds, -kLongestOdds, kLongestOdds)));
}

// Copies of one value may come from one event.
double Witnesses(const Odds& value) { return 1 + std::log(value.count); }

}  // namespace

double EvidenceOfChanged(const std::vector<Odds>& values) {
  double total = 0;
  for (const Odds& value : values) total += value.count;
  // A producer has a share to speak of, more often than a single record.
  const std::array<double, 9> shares = {1 / (total + 1), 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 0.97};
  std::array<double, shares.size()> lifts{};
  for (size_t i = 0; i < shares.size(); ++i) {
    for (const Odds& value : values)
      lifts[i] += (value.changed > 0 ? Witnesses(value) : value.count) * Lift(value.changed, shares[i]);
  }
  const double best = *std::ranges::max_element(lifts);
  double mean = 0;
  for (const double lift : lifts) mean += std::exp(lift - best) / shares.size();
  return best + std::log(mean);
}

double EvidenceOfUnchanged(const std::vector<Odds>& values) {
  std::vector<Odds> mirrored = values;
  for (Odds& value : mirrored) value.changed = -value.changed;
  return EvidenceOfChanged(mirrored);
}

double Mixture::ChanceOfChange(double odds) const {
  return 1 / (1 + (1 - share) / share * std::exp(-std::clamp(odds, -kLongestOdds, kLongestOdds)));
}

Mixture FitMixture(const std::vector<Odds>& values) {
  constexpr int kRounds = 12;
  Mixture mixture{.share = 0.5};
  for (int round = 0; round < kRounds; ++round) {
    double changed = 0.5;
    double total = 1;
    for (const Odds& value : values) {
      changed += value.count * mixture.ChanceOfChange(value.changed);
      total += value.count;
    }
    mixture.share = changed / total;
  }
  for (const Odds& value : values) {
    const double changed = mixture.ChanceOfChange(value.changed);
    const double wrong = value.touched ? 1 - changed : changed;
    mixture.evidence += value.count * Lift(value.changed, mixture.share);
    mixture.mistakes += value.count * wrong;
    mixture.sure_mistakes += wrong > 0.999 ? value.count : 0;
  }
  return mixture;
}

}  // namespace weir::repair
