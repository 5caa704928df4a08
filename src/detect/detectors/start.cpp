#include <algorithm>
#include <cmath>

#include "detect/detectors/detectors.h"

namespace weir::detect {
namespace {

// The start of the run at the end of `steps` that lies most surely off the old level.
size_t TurningPoint(const std::vector<double>& steps, double old_level) {
  double sum = 0;
  double best = 0;
  size_t start = 0;
  for (size_t i = steps.size(); i-- > 0;) {
    sum += steps[i] - old_level;
    const double score = sum * sum / static_cast<double>(steps.size() - i);
    if (score > best && steps.size() - i >= std::min<size_t>(kValuesForShare, steps.size())) {
      best = score;
      start = i;
    }
  }
  return start;
}

// The value whose share has moved most.
uint32_t MostMoved(const FieldCase& c) {
  uint32_t hash = 0;
  double largest = -1;
  for (const profile::Value& value : c.now.values) {
    const profile::Value* before = c.all.FindValue(value.hash);
    const double moved = std::fabs(Ratio(value.occurrences.count, c.now.scalars()) -
                                   (before ? Ratio(before->occurrences.count, c.all.scalars()) : 0));
    if (moved > largest) std::tie(largest, hash) = std::pair(moved, value.hash);
  }
  return hash;
}

}  // namespace

uint64_t EstimateStart(const FieldCase& c, Kind kind) {
  const std::vector<profile::Sample>& sample = c.now.sample;
  if (sample.size() < 2) return c.now.FirstMissingLine();
  std::vector<double> steps;
  double old_level = 0;
  if (kind == Kind::kNullRateChanged) {
    for (size_t i = 1; i < sample.size(); ++i) {
      steps.push_back(Ratio(sample[i].line - sample[i - 1].line, sample[i].rank - sample[i - 1].rank));
    }
    old_level = Ratio(c.all.slots, c.all.filled());
  } else if (kind == Kind::kValuesChanged || kind == Kind::kStuck || kind == Kind::kWentZero) {
    const uint32_t hash = MostMoved(c);
    const auto marked = [&](const profile::Sample& one) {
      return kind == Kind::kWentZero ? one.number == 0 : one.hash == hash;
    };
    for (const profile::Sample& one : sample) steps.push_back(marked(one) ? 1 : 0);
    old_level = Ratio(std::count_if(c.all.sample.begin(), c.all.sample.end(), marked), c.all.sample.size());
  } else {
    const double median = Quantile(c.all.SortedNumbers(), kHalf);
    for (const profile::Sample& one : sample) steps.push_back(one.number > median ? 1 : 0);
    old_level = kHalf;
  }
  return sample[TurningPoint(steps, old_level)].line;
}

}  // namespace weir::detect
