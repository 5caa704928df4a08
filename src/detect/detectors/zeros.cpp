#include <algorithm>
#include <cmath>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

Finding ZeroedField(const FieldCase& c, Severity severity, bool were_empty, double usual) {
  const double share = Ratio(c.now.zeros.count, c.now.numbers());
  const bool from_first = c.all.zeros.count == 0 && c.context.extent != Extent::kBatch;
  Finding finding =
      c.Found(Kind::kWentZero, severity, from_first ? c.now.zeros.line : 0, were_empty ? 1 : share);
  finding.detail.were_empty = were_empty;
  finding.detail.had_zeros = c.all.zeros.count != 0;
  const std::string where =
      share == 1 ? " in every record" : InPart(c.now.zeros.count, c.now.numbers(), "value");
  const std::string before = usual == 0 ? "usually in none" : "usually in " + AsPercent(usual);
  std::string message =
      were_empty ? fmt::format("{} has zeros where it used to be empty: it is 0{} and no longer empty",
                               c.name(), where)
                 : fmt::format("{} is 0{}; {}", c.name(), where, before);
  return Worded(std::move(finding), std::move(message), AsPercent(usual) + " zeros",
                AsPercent(share) + " zeros");
}

// A few values prove nothing by their number. But a level that has only ever moved in small steps does not
// fall to nothing by itself.
bool FellFromAfar(const FieldCase& c) {
  if (!c.learned() || c.role() == Role::kCalendar || c.context.extent != Extent::kBatch) return false;
  const std::vector<const FieldSummary*>& past = c.usual();
  const double last = std::fabs(past.back()->quantiles[kMedian]);
  double step = c.all.decimals.high == 0 ? std::sqrt(last) / 2 : 0;
  for (size_t i = past.size() - std::min(past.size(), 2 * kBatchesInWeek) + 1; i < past.size(); ++i)
    step = std::max(step, std::fabs(past[i]->quantiles[kMedian] - past[i - 1]->quantiles[kMedian]));
  return past.size() >= kBatchesInWeek && last > kStepsToFallFrom * step;
}

// The empties are gone, and about as many zeros have come.
MaybeFinding EmptiesBecameZeros(const FieldCase& c, const RateBand& zeros) {
  if (Ratio(c.now.missing(), c.now.slots) > kTrace / 2 || c.all.missing() == 0) return std::nullopt;
  const RateBand missing = c.Band(MissingRate);
  const Rate now = RateOf(c.now.zeros.count, c.now.numbers());
  const Rate gained{std::max(now.hits - zeros.usual * now.total, 0.0), now.total};
  if (c.all.zeros.count == 0) {
    // One first zero may be chance. Several, in a batch that also lacks its empties, are not.
    const double chance = std::pow(Ratio(now.total, now.total + c.all.numbers()), now.hits);
    const bool telling = chance < kChanceOfFirstTime &&
                         (now.share() >= kFew || missing.Surprise(RateOf(0, c.now.slots)) <= -c.context.bar);
    // A field that is hardly ever empty has more likely reached zero in earnest.
    const auto gappy = std::count_if(c.usual().begin(), c.usual().end(),
                                     [](const FieldSummary* one) { return one->missing() != 0; });
    if (!telling || Ratio(gappy, c.usual().size()) < kBatchesOfGappyField) return std::nullopt;
    return ZeroedField(c, Severity::kBreaking, true, 0);
  }
  const RateBand as_a_whole = BandOf({{zeros.usual * zeros.total, zeros.total}});
  if (missing.Surprise(RateOf(c.now.missing(), c.now.slots)) > -c.context.bar ||
      as_a_whole.Surprise(now) < c.context.bar)
    return std::nullopt;
  const double usually_filled = 1 - missing.usual;
  if (now.share() - zeros.usual * usually_filled < kEmptiesOfDarkField * missing.usual || gained.hits == 0)
    return std::nullopt;
  return ZeroedField(c, Severity::kBreaking, true, zeros.usual);
}

MaybeFinding DetectZeros(const FieldCase& c) {
  const Rate now = RateOf(c.now.zeros.count, c.now.numbers());
  if (now.hits == 0 || c.all.numbers() == 0 || c.all.magnitudes.empty()) return std::nullopt;
  const bool all_zero = now.share() >= kAllButTrace;
  if (c.context.extent == Extent::kPiece && c.all.zeros.count != 0 &&
      (!all_zero || now.total < kValuesForShape))
    return std::nullopt;
  const auto rate_of = [](const FieldSummary& one) { return RateOf(one.zeros, one.numbers()); };
  const RateBand band =
      c.usual().empty() ? BandOf({RateOf(c.all.zeros.count, c.all.numbers())}) : c.Band(rate_of);
  // A count that is the same in all rows, such as an hour or a flag, is one witness however many rows there
  // are.
  const bool one_value = std::all_of(c.usual().begin(), c.usual().end(),
                                     [](const FieldSummary* one) { return one->distinct <= 1; }) &&
                         !c.usual().empty() && c.all.scalars() > 2 * c.usual().size();
  if (all_zero && c.all.zeros.count * 2 > c.all.numbers() && FallsBack(c, rate_of)) {
    const double lately = rate_of(*c.usual().back()).share();
    if (band.high >= kNearlyAll || band.usual >= kNearlyAll)
      return ZeroedField(c, Severity::kInfo, false, lately);
  }
  if (all_zero && band.usual < kNearlyAll) {
    const bool known = std::any_of(c.usual().begin(), c.usual().end(), [&](const FieldSummary* one) {
      return rate_of(*one).share() >= kAllButTrace;
    });
    const bool never = band.usual == 0 &&
                       ChanceOfRun(band.total, now.hits) <
                           (c.context.extent == Extent::kBatch ? kChanceOfFirstTime / 2 : kChanceInStream);
    // Where zeros swing, as they do in rainfall, the world can make them all.
    const bool swings = std::any_of(c.usual().begin(), c.usual().end(), [&](const FieldSummary* one) {
      return one->numbers() >= kValuesForShare && rate_of(*one).share() >= kZerosOfDryDay;
    });
    const bool rarely =
        band.usual < kHalf && !swings && now.total >= kValuesForShape && band.total >= kValuesForShape;
    if (now.total < kFewValues && FellFromAfar(c))
      return ZeroedField(c, Severity::kBreaking, false, band.usual);
    if (!known && (never || rarely || band.Surprise(now) >= c.context.bar)) {
      // A yes-or-no field may well be all no.
      const bool flag = !c.all.many_values && c.all.values.size() <= 2;
      // Two or three batches cannot show whether common zeros swing.
      const bool untried = c.context.extent == Extent::kBatch && !c.learned() && band.usual >= kQuarter;
      return ZeroedField(
          c,
          BreakingIf(now.total >= kFewValues && !untried && (!swings || band.swing < kSteadySwing) &&
                     !one_value && (!flag || band.usual < kHalf)),
          false, band.usual);
    }
  }
  if (MaybeFinding found = EmptiesBecameZeros(c, band)) return found;
  if (!c.learned() || band.Surprise(now) < c.context.bar + kSurpriseToBeSure ||
      now.share() - band.high < 2 * kSome)
    return std::nullopt;
  return ZeroedField(c, Severity::kWarning, false, band.usual);
}

const FieldDetectorRegistration kZerosDetector(FieldGroup::kValues, 50, DetectZeros);

}  // namespace
}  // namespace weir::detect
