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

// The empties are gone, and about as many zeros have come.
MaybeFinding EmptiesBecameZeros(const FieldCase& c, const RateBand& zeros) {
  if (c.now.missing() * 100 > c.now.slots || c.all.missing() == 0) return std::nullopt;
  const RateBand missing = c.Band(MissingRate);
  const Rate now = RateOf(c.now.zeros.count, c.now.numbers());
  const Rate gained{std::max(now.hits - zeros.usual * now.total, 0.0), now.total};
  if (c.all.zeros.count == 0) {
    // One first zero may be chance. Several, in a batch that also lacks its empties, are not.
    const double chance = std::pow(Ratio(now.total, now.total + c.all.numbers()), now.hits);
    const bool telling =
        chance < 0.005 && (now.share() >= 0.05 || missing.Surprise(RateOf(0, c.now.slots)) <= -c.context.bar);
    // A field that is hardly ever empty has more likely reached zero in earnest.
    const auto gappy = std::count_if(c.usual().begin(), c.usual().end(),
                                     [](const FieldSummary* one) { return one->missing() != 0; });
    if (!telling || static_cast<size_t>(gappy) * 6 < c.usual().size()) return std::nullopt;
    return ZeroedField(c, Severity::kBreaking, true, 0);
  }
  const RateBand as_a_whole = BandOf({{zeros.usual * zeros.total, zeros.total}});
  if (missing.Surprise(RateOf(c.now.missing(), c.now.slots)) > -c.context.bar ||
      as_a_whole.Surprise(now) < c.context.bar)
    return std::nullopt;
  const double usually_filled = 1 - missing.usual;
  if (now.share() - zeros.usual * usually_filled < 0.6 * missing.usual || gained.hits == 0)
    return std::nullopt;
  return ZeroedField(c, Severity::kBreaking, true, zeros.usual);
}

MaybeFinding DetectZeros(const FieldCase& c) {
  const Rate now = RateOf(c.now.zeros.count, c.now.numbers());
  if (now.hits == 0 || c.all.numbers() == 0 || c.all.magnitudes.empty()) return std::nullopt;
  const bool all_zero = now.share() >= 0.98;
  if (c.context.extent == Extent::kPiece && c.all.zeros.count != 0 && (!all_zero || now.total < 20))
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
    if (band.high >= 0.9 || band.usual >= 0.9) return ZeroedField(c, Severity::kInfo, false, lately);
  }
  if (all_zero && band.usual < 0.9) {
    const bool known = std::any_of(c.usual().begin(), c.usual().end(),
                                   [&](const FieldSummary* one) { return rate_of(*one).share() >= 0.98; });
    const bool never = band.usual == 0 && ChanceOfRun(band.total, now.hits) <
                                              (c.context.extent == Extent::kBatch ? 0.002 : 1e-8);
    // Where zeros swing, as they do in rainfall, the world can make them all.
    const bool swings = std::any_of(c.usual().begin(), c.usual().end(), [&](const FieldSummary* one) {
      return one->numbers() >= 10 && rate_of(*one).share() >= 0.7;
    });
    const bool rarely = band.usual < 0.5 && !swings && now.total >= 20 && band.total >= 20;
    if (!known && (never || rarely || band.Surprise(now) >= c.context.bar)) {
      // A yes-or-no field may well be all no.
      const bool flag = !c.all.many_values && c.all.values.size() <= 2;
      return ZeroedField(c,
                         BreakingIf(now.total >= 5 && (!swings || band.swing < 0.04) && !one_value &&
                                    (!flag || band.usual < 0.5)),
                         false, band.usual);
    }
  }
  if (MaybeFinding found = EmptiesBecameZeros(c, band)) return found;
  if (!c.learned() || band.Surprise(now) < c.context.bar + 1 || now.share() - band.high < 0.2)
    return std::nullopt;
  return ZeroedField(c, Severity::kWarning, false, band.usual);
}

const FieldDetectorRegistration kZerosDetector(FieldGroup::kValues, 50, DetectZeros);

}  // namespace
}  // namespace weir::detect
