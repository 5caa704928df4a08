// A swarm of one kind of record moves every column, while a producer's change shows in the other kinds too.

#include <algorithm>

#include "detect/detectors/registry.h"
#include "profile/profiler.h"

namespace weir::detect {
namespace {

struct Swarm {
  const FieldCase* field = nullptr;
  const profile::Value* kind = nullptr;
  double rise = 0;
};

// The known kinds that have gained most of the batch.
std::vector<Swarm> FindSwarms(const FeedCase& c) {
  std::vector<Swarm> swarms;
  for (const FieldCase& field : c.fields) {
    if (field.path.repeats() || field.now.values.empty() || field.all.MainClass() != profile::kText) continue;
    Swarm best{.field = &field};
    for (const profile::Value& value : field.now.values) {
      const profile::Value* known = field.all.FindValue(value.hash);
      if (known == nullptr || known->occurrences.count < kFewValues) continue;
      const double rise =
          Ratio(value.occurrences.count, field.now.slots) - Ratio(known->occurrences.count, field.all.slots);
      if (rise > best.rise) best = {&field, &value, rise};
    }
    if (best.rise < kRiseOfSwarm) continue;
    // In some fields one value or another has most of every batch, as the weekday has.
    std::vector<double> tops;
    for (const FieldSummary* one : field.usual())
      tops.push_back(one->common.empty() ? 0 : Ratio(one->common[0].count, one->slots));
    if (Ratio(best.kind->occurrences.count, field.now.slots) - Median(tops) >= kRiseOfSwarm)
      swarms.push_back(best);
  }
  std::ranges::stable_sort(swarms, std::greater(), &Swarm::rise);
  swarms.resize(std::min<size_t>(swarms.size(), kFewValues));
  return swarms;
}

// A kind that is merely commoner brings only what the field has had before.
bool HasPrecedent(const FieldCase& c, const Finding& finding) {
  switch (finding.kind) {
    case Kind::kUnitChanged:
      return finding.subject == "sign"
                 ? c.all.negatives.count != 0 && c.all.lowest.number * c.all.highest.number < 0
                 : !finding.detail.threshold && ShareInKnownDecades(c.all, c.now, 0) >= kNearlyAll;
    case Kind::kWentZero:
      return c.all.zeros.count != 0 && !finding.detail.were_empty.value_or(false);
    case Kind::kWentEmpty:
    case Kind::kNullRateChanged:
      return c.all.missing() != 0;
    case Kind::kFormatChanged:
      return (finding.detail.format == FormatChange::kText || finding.detail.format == FormatChange::kCase) &&
             finding.detail.mapping.empty() && finding.detail.expected_rate > 0 &&
             finding.detail.expected_rate < 1;
    case Kind::kStuck:
    case Kind::kPrecisionLost:
    case Kind::kDistributionChanged:
    case Kind::kCardinalityChanged:
      return true;
    default:
      return false;
  }
}

// What is left of the finding if the swarm is its cause. Nothing if the other records show the change too.
std::optional<Severity> WithoutSwarm(const FeedCase& c, const FieldCase& field, const Finding& finding,
                                     const Swarm& swarm) {
  const std::vector<uint32_t>& kinds = c.rows->Read(swarm.field->path).hashes;
  std::vector<size_t> others;
  for (size_t row = 0; row < kinds.size(); ++row) {
    if (c.rows->drawn(row) && kinds[row] != swarm.kind->hash) others.push_back(row);
  }
  const profile::FieldProfile rest = profile::ProfileRows(c.now, others).Of(field.path);
  // A change that takes every value takes those of the few other records too.
  const bool total = finding.kind == Kind::kWentEmpty  ? rest.filled() == 0
                     : finding.kind == Kind::kWentZero ? rest.zeros.count == rest.numbers()
                     : finding.kind == Kind::kStuck    ? rest.Distinct() <= 1
                                                       : finding.kind == Kind::kPrecisionLost;
  if (total)
    return Ratio(rest.slots, c.rows->size()) <= kFew ? std::optional(Severity::kWarning) : std::nullopt;
  const FieldCase alone(field.path, field.history, rest, c.context);
  if (std::ranges::count(JudgeField(alone), finding.kind, &Finding::kind) != 0) return std::nullopt;
  if (!IsAboutPresence(finding) && rest.scalars() != 0 && Unlikeness(field.history, rest) > kHalf)
    return std::nullopt;
  return rest.slots >= kValuesForShare ? Severity::kInfo : Severity::kWarning;
}

void WeighMix(const FeedCase& c, std::vector<Finding>& found) {
  std::optional<std::vector<Swarm>> swarms;
  for (Finding& finding : found) {
    const FieldCase* field = c.Find(*finding.field);
    if (c.rows == nullptr || field == nullptr || !field->learned() || finding.severity == Severity::kInfo ||
        c.now.Find(field->path) == nullptr || !HasPrecedent(*field, finding))
      continue;
    if (!swarms) swarms = FindSwarms(c);
    for (const Swarm& swarm : *swarms) {
      // It must be large enough to have made the change.
      const double share = Ratio(swarm.kind->occurrences.count, swarm.field->now.slots);
      if (swarm.field == field || share < kHalf * finding.detail.ShareOrAll()) continue;
      const std::optional<Severity> severity = WithoutSwarm(c, *field, finding, swarm);
      if (!severity) continue;
      const std::string kind = fmt::format("{} {}", swarm.field->name(), AsQuoted(swarm.kind->text));
      finding =
          Worded(field->Found(IsAboutPresence(finding) ? Kind::kNullRateChanged : Kind::kDistributionChanged,
                              *severity, 0),
                 fmt::format("{} has moved with the mix of records: {} of them have {}, and {} did",
                             field->name(), AsPercent(share), kind, AsPercent(share - swarm.rise)),
                 fmt::format("{} in {}", kind, AsPercent(share - swarm.rise)),
                 fmt::format("{} in {}", kind, AsPercent(share)));
      break;
    }
  }
}

const FeedDetectorRegistration kMixDetector(FeedGroup::kFields, 60, WeighMix);

}  // namespace
}  // namespace weir::detect
