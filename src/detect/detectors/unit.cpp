#include <algorithm>
#include <array>
#include <cmath>

#include "detect/detectors/registry.h"
#include "detect/detectors/unit_evidence.h"

namespace weir::detect {
namespace {

// Sizes far outside a narrow range that a power of ten brings back into it. For a clock, and in a request,
// one value is proof. In a file a lone one may have been typed wrongly.
std::optional<UnitShift> ShiftOutOfRange(const FieldCase& c) {
  const std::optional<SizeRange> range = NarrowRange(c.all);
  if (!range) return std::nullopt;
  std::map<int, UnitShift> by_power;
  for (const profile::Magnitude& one : c.now.magnitudes) {
    const std::optional<int> power = range->PowerOutside(one.low);
    if (power && range->PowerOutside(one.high) == power)
      by_power.try_emplace(*power, UnitShift{.power = *power}).first->second.Add(one);
  }
  if (by_power.empty()) return std::nullopt;
  UnitShift shift = std::ranges::max_element(by_power, {}, [](const auto& one) {
                      return one.second.changed.count;
                    })->second;
  shift.sure = IsClock(c.all) || c.context.extent == Extent::kPiece || shift.changed.count > 1 ||
               c.now.numbers() < kValuesForShare;
  return shift;
}

// A round size between the old values and the new, if they don't overlap.
std::optional<double> Threshold(const FieldCase& c, const UnitShift& shift) {
  const double factor = std::pow(10.0, shift.power);
  const double low = std::min(c.all.magnitudes.front().low, shift.low / factor);
  const double high = std::max(c.all.magnitudes.back().high, shift.high / factor);
  const double below = shift.power > 0 ? high : high * factor;
  const double above = shift.power > 0 ? low * factor : low;
  if (below >= above) return std::nullopt;
  const double middle = std::sqrt(below) * std::sqrt(above);
  const double round = std::pow(10.0, std::round(std::log10(middle)));
  return round > below && round < above ? round : middle;
}

Finding ChangedUnit(const FieldCase& c, const UnitShift& shift) {
  static constexpr std::array<const char*, 4> kUnits = {"seconds", "milliseconds", "microseconds",
                                                        "nanoseconds"};
  const uint64_t sized = c.now.numbers() - c.now.zeros.count;
  const double factor = std::pow(10.0, shift.power);
  Finding finding = c.Found(Kind::kUnitChanged, BreakingIf(shift.sure), shift.changed.line,
                            Ratio(shift.changed.count, sized));
  finding.subject = fmt::format("1e{}", shift.power);
  if (std::isfinite(factor)) finding.detail.factor = factor;
  if (c.all.decimals.fixed()) finding.detail.decimals = c.all.decimals.low;
  if (const std::optional<double> threshold = Threshold(c, shift)) {
    finding.detail.threshold = threshold;
    finding.detail.changed = shift.power > 0 ? ThresholdSide::kAbove : ThresholdSide::kBelow;
  }
  const std::string part = InPart(shift.changed.count, sized, "value");
  const std::optional<int> before = profile::EpochExponent(c.all.magnitudes.back().high);
  const std::optional<int> now = profile::EpochExponent(shift.high);
  if (before && now && before == profile::EpochExponent(c.all.magnitudes.front().low) &&
      *now - *before == shift.power) {
    finding.detail.expected_unit = kUnits[*before / 3];
    finding.detail.observed_unit = kUnits[*now / 3];
    return Worded(
        std::move(finding),
        fmt::format("{} went from {} to {}{}", c.name(), kUnits[*before / 3], kUnits[*now / 3], part),
        kUnits[*before / 3], kUnits[*now / 3]);
  }
  const std::string by = AsFigure(std::pow(10.0, std::abs(shift.power)));
  return Worded(std::move(finding),
                fmt::format("{} is {} by {}{}, as if its unit had changed", c.name(),
                            shift.power > 0 ? "multiplied" : "divided", by, part),
                fmt::format("sizes of {} to {}", AsFigure(c.all.magnitudes.front().low),
                            AsFigure(c.all.magnitudes.back().high)),
                fmt::format("sizes of {} to {}", AsFigure(shift.low), AsFigure(shift.high)));
}

Finding ChangedSign(const FieldCase& c, Severity severity, double before, double now) {
  Finding finding = c.Found(Kind::kUnitChanged, severity, 0);
  finding.subject = "sign";
  finding.detail.factor = -1;
  finding.detail.expected_rate = before;
  finding.detail.observed_rate = now;
  return Worded(std::move(finding),
                fmt::format("{} has its sign flipped: {} of its values are negative, and {} were", c.name(),
                            AsPercent(now), AsPercent(before)),
                AsPercent(before) + " negative", AsPercent(now) + " negative");
}

MaybeFinding FlippedSign(const FieldCase& c) {
  const uint64_t sized = c.now.numbers() - c.now.zeros.count;
  const uint64_t sized_before = c.all.numbers() - c.all.zeros.count;
  const double before = Ratio(c.all.negatives.count, sized_before);
  const double now = Ratio(c.now.negatives.count, sized);
  if (std::fabs(now - before) < kMost || sized < kSeveral ||
      ChanceOfRun(sized_before, c.Witnesses()) > kChanceToHold)
    return std::nullopt;
  const RateBand band = c.Band([](const FieldSummary& one) { return RateOf(one.negatives, one.sized()); });
  if (band.total != 0 && std::fabs(band.Surprise({now * c.Witnesses(), c.Witnesses()})) < c.context.bar)
    return std::nullopt;
  // A temperature that falls below zero keeps neither its sizes nor its share on the other side.
  if (band.total != 0 &&
      std::fabs(band.Surprise({(1 - now) * sized, static_cast<double>(sized)})) > kWithinLuck)
    return std::nullopt;
  bool same_sizes = true;
  if (!c.usual().empty()) {
    const FieldSummary& last = *c.usual().back();
    const double luck = last.scatter * std::sqrt(Ratio(1, c.Witnesses()) + Ratio(1, last.sized()));
    std::vector<double> levels;
    levels.reserve(c.usual().size());
    for (const FieldSummary* one : c.usual()) levels.push_back(one->level);
    if (Predict(levels).Beyond(c.summary().level) > kSameLevel + kWithinLuck * luck) return std::nullopt;
    same_sizes = std::fabs(c.summary().level - last.level) <= kSameLevel + (kWithinLuck + 1) * luck;
    // A median that swings by much of its distance from zero can cross it.
    const Forecast median = *c.Foresee([](const FieldSummary& one) { return one.quantiles[kMedian]; });
    // Refunds come every day, and frost in spells.
    const auto mixed = std::ranges::count_if(c.usual(), [](const FieldSummary* one) {
      return one->negatives != 0 && one->negatives != one->sized();
    });
    const bool in_spells = before > 0 && before < 1 && Ratio(mixed, c.usual().size()) < kMost;
    same_sizes = same_sizes && !(in_spells && std::fabs(median.center) < kWithinLuck * median.spread);
  }
  return ChangedSign(c, BreakingIf(same_sizes && band.swing < kSome), before, now);
}

// Many negatives of the usual sizes, where there were next to none, may be the first producers to flip. They
// are not learned.
MaybeFinding PartlyFlippedSign(const FieldCase& c) {
  const double share = Ratio(c.now.negatives.count, c.now.numbers() - c.now.zeros.count);
  const double before = Ratio(c.all.negatives.count, c.all.numbers());
  if (before >= kHardlyAny || c.now.negatives.count < kValuesForShare ||
      share < std::max(2 * kTrace, 2 * kRiseOfSpike * before) || !c.learned() ||
      ChanceOfRun(c.all.numbers(), std::min<double>(c.now.negatives.count, c.Witnesses())) > kChanceInStream)
    return std::nullopt;
  // A field that comes near zero may cross it.
  const FieldSummary& last = *c.usual().back();
  const double deepest = -Quantile(c.now.SortedNumbers(), 0);
  if (deepest < last.quantiles[kMedian] || std::fabs(c.summary().level - last.level) > kSameLevel)
    return std::nullopt;
  Finding finding = ChangedSign(c, Severity::kWarning, before, share);
  finding.detail.share = share;
  finding.message = fmt::format("{} of the values of {} are negative, at its usual sizes; {} were",
                                AsPercent(share), c.name(), AsPercent(before));
  return finding;
}

const FieldDetectorRegistration kUnitDetector(FieldGroup::kValues, 60, DetectUnit);

}  // namespace

std::optional<SizeRange> NarrowRange(const profile::FieldProfile& all) {
  if (all.magnitudes.empty()) return std::nullopt;
  SizeRange range{all.magnitudes.front().low, 0};
  for (const profile::Magnitude& one : all.magnitudes)
    range = {std::min(range.low, one.low), std::max(range.high, one.high)};
  const std::optional<int> epoch = profile::EpochExponent(range.low);
  if (epoch && epoch == profile::EpochExponent(range.high)) return range;
  // A field of small counts that has so far been 1, 2 or 3 is not thereby bound to stay so.
  const bool known = all.numbers() - all.zeros.count >= kValuesForHabit && all.Distinct() >= kValuesForShare;
  const double widest = all.numbers() >= kValuesToKnowWideRange ? kNarrow : kNarrowAtFirst;
  return known && range.high <= widest * range.low ? std::optional(range) : std::nullopt;
}

std::optional<int> SizeRange::PowerOutside(double size) const {
  if (size <= 0 || IsNear(size)) return std::nullopt;
  const int power = static_cast<int>(std::lround(std::log10(size / (std::sqrt(low) * std::sqrt(high)))));
  const double back = size / std::pow(10.0, power);
  if (std::abs(power) < 2 || back < low / kSlackOfRange || back > high * kSlackOfRange) return std::nullopt;
  return power;
}

MaybeFinding DetectUnit(const FieldCase& c) {
  if (c.now.magnitudes.empty() || c.all.magnitudes.empty()) return std::nullopt;
  std::optional<UnitShift> shift = ShiftOutOfRange(c);
  if (!shift) shift = ShiftOfAll(c);
  if (!shift || !shift->sure) {
    const std::optional<UnitShift> some = ShiftOfSome(c);
    if (some && (!shift || some->sure)) shift = some;
  }
  if (shift) return ChangedUnit(c, *shift);
  const MaybeFinding flipped = FlippedSign(c);
  return flipped ? flipped : PartlyFlippedSign(c);
}

}  // namespace weir::detect
