#include <algorithm>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

Finding RemovedField(const FieldCase& c, Severity severity) {
  const std::string usual =
      c.all.absent() == 0 ? "every record" : AsPercent(Ratio(c.all.present(), c.all.slots)) + " of records";
  return Worded(c.Found(Kind::kFieldRemoved, severity, c.now.typed ? c.now.absent_tail.line : 0),
                fmt::format("{} is gone; it was in {}", c.name(), usual), "present in " + usual, "absent");
}

// An optional field is gone only if it had a place in every batch, and no batch came close to having none.
MaybeFinding OptionalFieldGone(const FieldCase& c) {
  const auto& usual = c.usual();
  if (c.context.extent == Extent::kPiece && c.now.slots < kValuesForShape) return std::nullopt;
  if (std::any_of(usual.begin(), usual.end(), [](const FieldSummary* one) { return one->present() == 0; }))
    return std::nullopt;
  if (ComesInEveryBatch(c, &FieldSummary::present)) return RemovedField(c, Severity::kBreaking);
  const RateBand band =
      c.Band([](const FieldSummary& one) { return RateOf(one.slots - one.present(), one.slots); });
  const double surprise = band.Surprise(RateOf(c.now.slots, c.now.slots));
  const bool mostly_there = band.total > 0 && band.usual <= kEmptiesOfFilledField &&
                            band.total >= kValuesForHabit && c.now.slots >= kValuesForShare;
  if (!mostly_there && surprise < c.context.bar) return std::nullopt;
  const bool steady = usual.size() >= kBatchesToLearn ? band.swing < kSteadySwing : !c.history.latecomer;
  return RemovedField(c,
                      BreakingIf(mostly_there || (steady && surprise >= c.context.bar + kSurpriseToBeSure)));
}

// An object that is null takes with it the fields that were always in it.
MaybeFinding NullObject(const FieldCase& c) {
  const profile::Occurrences& nulls = c.now.classes[profile::kNull];
  if (nulls.count == 0 || c.all.count(profile::kObject) != c.all.slots || !IsRequired(c.history))
    return std::nullopt;
  if (c.now.filled() == 0 && c.context.extent == Extent::kBatch) return std::nullopt;
  const bool young = c.context.extent != Extent::kBatch && c.all.slots < kValuesForFirmRule;
  Finding finding =
      c.Found(Kind::kShapeChanged, BreakingIf(!young), nulls.line, Ratio(nulls.count, c.now.slots));
  finding.subject = "absent";
  finding.detail.change = ShapeChange::kAbsent;
  return Worded(std::move(finding),
                fmt::format("{} is null{}, so its fields are absent; it was always an object", c.name(),
                            InPart(nulls.count, c.now.slots, "record")),
                "an object", "null");
}

MaybeFinding DetectAbsence(const FieldCase& c) {
  const uint64_t absent = c.now.absent();
  if (absent == 0) return NullObject(c);
  const bool whole = c.now.present() == 0;
  // A CSV header says for certain which fields there are.
  if (whole && !c.now.typed && !c.all.typed) return RemovedField(c, Severity::kBreaking);
  if (c.all.absent() != 0) return whole ? OptionalFieldGone(c) : std::nullopt;

  const bool batch = c.context.extent == Extent::kBatch;
  if (whole && (batch || absent >= kFewValues)) {
    const double chance = ChanceOfRun(c.all.slots + c.history.filled_before, absent);
    if (chance < (c.history.latecomer || !batch ? kChanceToHold : kChanceOnShortHistory))
      return RemovedField(c, Severity::kBreaking);
    if (batch && !c.history.latecomer && chance < kChanceToMention)
      return RemovedField(c, Severity::kWarning);
  }
  const bool required = IsRequired(c.history);
  if (!required && (!batch || c.history.latecomer || c.all.slots < kValuesForShape)) return std::nullopt;
  if (!batch && absent >= kValuesForShape && c.now.absent_tail.count == absent)
    return RemovedField(c, Severity::kBreaking);

  // A young stream has not yet had the time to show its rarely omitted keys.
  const bool young = !batch && (c.context.extent == Extent::kWindow || c.history.recent.empty()) &&
                     c.all.slots < kValuesForFirmRule;
  // Where keys without a value are left out as a rule, a few more of those are empties, not a new shape.
  const double share = Ratio(absent, c.now.slots);
  Finding finding = c.Found(Kind::kShapeChanged,
                            BreakingIf(required && !young && (!c.omits_keys || !batch || share > kHalf)),
                            c.now.absent_line, share);
  finding.subject = "absent";
  finding.detail.change = ShapeChange::kAbsent;
  return Worded(
      std::move(finding),
      fmt::format("{} is absent{}; it was in all {} before", c.name(), InPart(absent, c.now.slots, "record"),
                  Count(static_cast<int64_t>(c.all.slots), "record")),
      "always present", fmt::format("absent in {}", AsPercent(share)));
}

const FieldDetectorRegistration kAbsenceDetector(FieldGroup::kPresence, 10, DetectAbsence);

}  // namespace

bool IsRequired(const FieldHistory& history) {
  return history.all.absent() == 0 && history.all.slots + history.filled_before >=
                                          (history.latecomer ? kValuesForFirmRule : kValuesForHabit);
}

}  // namespace weir::detect
