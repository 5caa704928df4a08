// Units that are no power of ten. Old numbers lie on a grid, such as whole minutes or cents, and a conversion
// stretches that grid: in seconds they are all multiples of 60.

#include <algorithm>
#include <numeric>
#include <span>

#include "detect/detectors/registry.h"
#include "detect/units.h"

namespace weir::detect {
namespace {

struct Converted {
  double factor = 1;
  double offset = 0;
};

const std::vector<Converted>& UsualConversions() {
  static const std::vector<Converted> kAll = [] {
    std::vector<Converted> all = {{kFahrenheitDegrees, kFahrenheitZero},
                                  {1 / kFahrenheitDegrees, -kFahrenheitZero / kFahrenheitDegrees},
                                  {1, kKelvinZero},
                                  {1, -kKelvinZero}};
    const auto add = [&](double unit) { all.insert(all.end(), {{unit}, {1 / unit}}); };
    std::ranges::for_each(kTimeUnits, add);
    std::ranges::for_each(kOtherUnits, add);
    return all;
  }();
  return kAll;
}

std::vector<double> DistinctSizes(const profile::FieldProfile& field) {
  std::vector<double> numbers = field.SortedNumbers();
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  std::erase(numbers, 0);
  return numbers;
}

// The largest multiple of `step` that divides them all, in steps.
int64_t CommonMultiple(const std::vector<double>& numbers, double step) {
  int64_t common = 0;
  for (const double number : numbers) {
    if (std::fabs(number / step) * kRoundingOfFactor * kRoundingOfFactor > 1) return 1;
    common = std::gcd(common, std::llround(number / step));
  }
  return std::max<int64_t>(common, 1);
}

class GridTest {
 public:
  GridTest(const FieldCase& c, int old_grain, int new_grain)
      : now_(DistinctSizes(c.now)),
        past_(DistinctSizes(c.all)),
        old_step_(std::pow(10.0, old_grain)),
        new_step_(std::pow(10.0, new_grain)) {}

  // That the batch's numbers are old ones, converted and rounded.
  double Evidence(const Converted& by) const {
    const double spacing = old_step_ * by.factor;
    const auto reach = [&](double number) { return new_step_ / 2 + kRoundingOfFactor * std::fabs(number); };
    const auto fits = [&](double number) {
      return std::fabs(std::remainder(number - by.offset, spacing)) < reach(number);
    };
    if (spacing <= new_step_ * (by.offset == 0 ? 1 : 0) ||
        Ratio(std::ranges::count_if(now_, fits), now_.size()) < kNearlyAll)
      return 0;
    // Prices and quantities like round numbers, so the old ones may fit as well.
    const double habit =
        new_step_ < old_step_ ? 0 : Ratio(std::ranges::count_if(past_, fits), past_.size() + 1);
    double evidence = 0;
    for (const double number : now_) {
      // One that is still on the old grid, where most are not, speaks for no change.
      if (new_step_ < old_step_ && std::fabs(std::remainder(number, old_step_)) < new_step_ / 2) {
        evidence +=
            std::log(std::min((by.factor < 1 ? std::max(spacing, new_step_) : new_step_) / old_step_, 1.0));
      } else {
        evidence +=
            fits(number) ? -std::log(std::clamp(2 * reach(number) / spacing, habit, 1.0)) : std::log(kTrace);
      }
    }
    return evidence;
  }

  // That they are the field's own latest numbers, converted. Rounding may have left no grid, but prices
  // recur.
  double Recurrence(const Converted& by) const {
    const auto known = [&](double factor) {
      return Ratio(std::ranges::count_if(
                       now_,
                       [&](double number) {
                         const auto old = std::ranges::lower_bound(
                             past_, (number - by.offset - new_step_ / 2) / factor - kRoundingOfFactor);
                         return old != past_.end() &&
                                *old * factor + by.offset <= number + new_step_ / 2 + kRoundingOfFactor;
                       }),
                   now_.size());
    };
    const double share = known(by.factor);
    if (share < kHalf || now_.size() < kValuesForShare) return 0;
    const double luck =
        std::max({known(1), known(by.factor * (1 - kFew)), known(by.factor * (1 + kFew)), kSome});
    return share > luck ? static_cast<double>(now_.size()) * Divergence(share, luck) : 0;
  }

  // The whole factor, such as 2 or 7, by which the numbers' common step has grown.
  double Stretch() const {
    if (new_step_ != old_step_ || now_.size() < kValuesForShare) return 1;
    return Ratio(CommonMultiple(now_, new_step_), CommonMultiple(past_, old_step_));
  }

 private:
  std::vector<double> now_;
  std::vector<double> past_;
  double old_step_;
  double new_step_;
};

Finding ChangedByFactor(const FieldCase& c, const Converted& by, Severity severity) {
  Finding finding = c.Found(Kind::kUnitChanged, severity, 0);
  finding.subject = fmt::format("x{:.3g}", by.factor);
  finding.detail.factor = by.factor;
  if (by.offset != 0) finding.detail.offset = by.offset;
  if (c.all.decimals.fixed()) finding.detail.decimals = c.all.decimals.low;
  std::string how = by.factor == 1 ? ""
                                   : fmt::format("{} by {:.7g}", by.factor > 1 ? "multiplied" : "divided",
                                                 std::max(by.factor, 1 / by.factor));
  if (by.offset != 0) how += fmt::format("{}moved by {:.5g}", how.empty() ? "" : " and ", by.offset);
  return Worded(std::move(finding), fmt::format("{} is {}, as if its unit had changed", c.name(), how),
                "a median of " + AsFigure(c.usual().back()->quantiles[kMedian]),
                "a median of " + AsFigure(c.summary().quantiles[kMedian]));
}

struct LevelGap {
  double size = 0;
  double error = 0;
  double beyond = 0;  // Its past range.
};

std::optional<LevelGap> GapOfLevel(const FieldCase& c) {
  const std::optional<Forecast> usual = c.Foresee(LevelOf);
  if (!usual) return std::nullopt;
  const double luck = c.summary().scatter / std::sqrt(std::min<double>(c.Witnesses(), profile::kMaxSample));
  return LevelGap{c.summary().level - usual->center, std::max(usual->spread, luck),
                  usual->Beyond(c.summary().level)};
}

bool MayBeConverted(const FieldCase& c) {
  return !c.now.magnitudes.empty() && !c.all.magnitudes.empty() && !c.usual().empty() &&
         c.now.Distinct() > 2 && c.now.numbers() >= kFewValues;
}

MaybeFinding DetectStretchedGrid(const FieldCase& c) {
  if (!MayBeConverted(c) || (c.context.extent == Extent::kPiece && c.now.numbers() < kValuesForShape))
    return std::nullopt;
  const int old_grain = std::min(FinestGrain(c.all, kHardlyAny).value_or(0), 0);
  const int new_grain = std::min(c.summary().finest.value_or(0), 0);
  if (new_grain >= old_grain && std::fabs(c.summary().level - c.usual().back()->level) < kSmallestLevelChange)
    return std::nullopt;
  const std::optional<LevelGap> gap = GapOfLevel(c);
  if (!gap || c.role() == Role::kClock) return std::nullopt;
  const std::optional<Forecast> median =
      c.Foresee([](const FieldSummary& one) { return one.quantiles[kMedian]; });
  // What the level says against a conversion, in nats. With other digits than before, any level will do.
  const auto cost = [&](const Converted& by) {
    const double off = by.offset == 0
                           ? (gap->size - std::log10(by.factor)) / std::max(gap->error, kErrorToNameFactor)
                           : ((c.summary().quantiles[kMedian] - by.offset) / by.factor - median->center) /
                                 std::max(median->spread, 1.0);
    return std::fabs(off) > c.context.bar ? HUGE_VAL : off * off / 2;
  };
  const GridTest grid(c, old_grain, new_grain);
  std::vector<Converted> candidates = UsualConversions();
  const double stretch = grid.Stretch();
  if (stretch > 1 && stretch == std::round(stretch)) candidates.push_back({stretch});
  // A power of ten is the plainer explanation, and has a detector of its own.
  const Converted power{std::pow(10.0, std::round(gap->size))};
  const bool moved_digits = new_grain - old_grain == std::round(gap->size) && new_grain != old_grain;
  if (moved_digits && cost(power) < c.context.ToWarn()) return std::nullopt;
  double best =
      std::max(grid.Evidence(power) - cost(power), 0.0) + std::log(static_cast<double>(candidates.size()));
  const double to_beat = best;
  const Converted* winner = nullptr;
  for (const Converted& by : candidates) {
    const double against = cost(by);
    const double evidence = against == HUGE_VAL || by.factor == power.factor * (by.offset == 0)
                                ? 0
                                : std::max(grid.Evidence(by), grid.Recurrence(by)) - against;
    // Of two spellings of one factor, the first stands.
    if (evidence > best + (winner != nullptr ? 1 : 0)) std::tie(best, winner) = std::pair(evidence, &by);
  }
  const std::optional<Severity> severity = c.context.SeverityOf(best - to_beat);
  // A few numbers with many digits fit one of so many factors by luck, unless their level has moved as well.
  if (winner == nullptr || !severity ||
      (c.now.Distinct() < kValuesForShare && *severity != Severity::kBreaking))
    return std::nullopt;
  return ChangedByFactor(c, *winner, *severity);
}

// Where digits cannot tell, every quantile of a steady measure has moved by one of the usual factors.
MaybeFinding DetectScaledShape(const FieldCase& c) {
  if (!MayBeConverted(c) || !c.learned() || c.now.Distinct() < kValuesForShape || IsClock(c.all))
    return std::nullopt;
  // A level of the last week may come back, however neat a trend has led away from it.
  const auto as_high = [&](const FieldSummary* one) {
    return std::fabs(c.summary().level - one->level) < kSmallestLevelChange;
  };
  if (std::ranges::any_of(std::span(c.usual()).last(std::min(c.usual().size(), kBatchesInWeek)), as_high))
    return std::nullopt;
  const std::optional<LevelGap> gap = GapOfLevel(c);
  if (c.role() == Role::kId || c.role() == Role::kCode || !gap || gap->beyond < kSmallestLevelChange ||
      gap->error > std::max(kErrorToNameFactor, kFew * std::fabs(gap->size)))
    return std::nullopt;
  const double surprise = gap->size / gap->error;
  const std::optional<Severity> severity = c.context.SeverityOf(surprise * surprise / 2);
  const auto miss = [&](const Converted& by) {
    return by.offset != 0 ? HUGE_VAL : std::fabs(gap->size - std::log10(by.factor));
  };
  const Converted& by = *std::ranges::min_element(UsualConversions(), {}, miss);
  if (!severity || miss(by) > 2 * gap->error + kHardlyAny ||
      miss(by) > miss({std::pow(10.0, std::round(gap->size))}))
    return std::nullopt;
  for (size_t i = 0; i < kQuantiles.size(); ++i) {
    const std::optional<Forecast> usual =
        c.Foresee([&](const FieldSummary& one) { return one.quantiles[i]; });
    if (usual->Beyond(c.summary().quantiles[i] / by.factor) >
        kSome * std::fabs(usual->center) + usual->spread)
      return std::nullopt;
  }
  // The world can double every count. It does not give counts decimals, nor double every measurement.
  return ChangedByFactor(c, by, c.summary().finest < 0 ? *severity : Severity::kWarning);
}

const FieldDetectorRegistration kStretchedGridDetector(FieldGroup::kValues, 55, DetectStretchedGrid);
const FieldDetectorRegistration kScaledShapeDetector(FieldGroup::kValues, 58, DetectScaledShape);

}  // namespace
}  // namespace weir::detect
