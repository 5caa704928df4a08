// A change that comes a little with each batch moves the band with it. An anchor stays where it is.

#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

// Whether the batch and the last few all lie beyond, by this measure.
template <typename F>
bool HasStayed(const FieldCase& c, F beyond) {
  return c.history.anchor && c.context.extent == Extent::kBatch && c.learned() && !c.usual().empty() &&
         std::all_of(c.usual().end() - kBatchesToLearn, c.usual().end(),
                     [&](const FieldSummary* one) { return beyond(*one) > kHalf; }) &&
         beyond(c.summary()) > 1;
}

std::string SinceAnchor(const FieldCase& c) {
  return c.context.at.dated ? "since " + FormatDate(c.history.anchor->since)
                            : fmt::format("over {} batches", c.history.anchor->age);
}

MaybeFinding DetectCreepingEmpties(const FieldCase& c) {
  const auto beyond = [&](const FieldSummary& one) {
    return (MissingRate(one).share() - c.history.anchor->missing) / kCreepOfEmpties;
  };
  if (c.now.slots < kValuesForShape || !HasStayed(c, beyond)) return std::nullopt;
  // One that came in a step was judged then.
  const auto is_step = [](const FieldSummary* a, const FieldSummary* b) {
    return MissingRate(*b).share() - MissingRate(*a).share() > kHalf * kCreepOfEmpties;
  };
  if (std::ranges::adjacent_find(c.usual(), is_step) != c.usual().end()) return std::nullopt;
  const double before = c.history.anchor->missing;
  const double now = MissingRate(c.summary()).share();
  Finding finding = c.Found(Kind::kNullRateChanged, Severity::kWarning, 0, now);
  finding.subject = kCreep;
  finding.detail.expected_rate = before;
  finding.detail.observed_rate = now;
  return Worded(std::move(finding),
                fmt::format("{} has crept from {} empty at most to {}, {}", c.name(), AsPercent(before),
                            AsPercent(now), SinceAnchor(c)),
                AsPercent(before) + " empty at most", AsPercent(now) + " empty");
}

MaybeFinding DetectCreepingLevel(const FieldCase& c) {
  const auto beyond = [&](const FieldSummary& one) {
    return std::fabs(LevelOf(one) - c.history.anchor->level) / kCreepOfLevel;
  };
  // The totals of a snapshot grow for ever.
  if (c.context.arrives == Arrives::kSnapshots || c.now.numbers() < kValuesForShape ||
      !HasStayed(c, beyond) || c.role() != Role::kMeasure)
    return std::nullopt;
  const double ratio = std::pow(10.0, c.summary().level - c.history.anchor->level);
  Finding finding = c.Found(Kind::kDistributionChanged, Severity::kWarning, 0);
  finding.subject = kCreep;
  finding.detail.ratio = ratio;
  return Worded(
      std::move(finding),
      fmt::format("{} has crept to {} of its steady level, {}", c.name(), AsPercent(ratio), SinceAnchor(c)),
      "its steady level", AsPercent(ratio) + " of it");
}

const FieldDetectorRegistration kCreepingEmptiesDetector(FieldGroup::kPresence, 50, DetectCreepingEmpties);
const FieldDetectorRegistration kCreepingLevelDetector(FieldGroup::kStatistics, 50, DetectCreepingLevel);

}  // namespace
}  // namespace weir::detect
