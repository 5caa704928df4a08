// The inverses of changes of unit: in all values, or in some.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "repair/draft/conditions.h"
#include "repair/proof/identities.h"

namespace weir::repair {
namespace {

using Digits = Conversion::Digits;

constexpr size_t kMostFactors = 4;

std::vector<Counted> CountDistinct(const std::vector<SampledNumber>& numbers) {
  std::map<double, Counted> by_value;
  for (const SampledNumber& one : numbers)
    by_value.try_emplace(one.number.value, Counted{one.number, 0}).first->second.count += 1;
  std::vector<Counted> distinct;
  distinct.reserve(by_value.size());
  for (const auto& [value, counted] : by_value) distinct.push_back(counted);
  return distinct;
}

// If the type has changed with the unit, the type tells which values have.
std::optional<Json::Type> NewType(const HeldChange& change) {
  for (const detect::Finding& finding : change.request.grounds.findings) {
    if (finding.field == change.finding.field && finding.kind == detect::Kind::kTypeChanged)
      return finding.detail.observed_type;
  }
  return std::nullopt;
}

class UnitSearch {
 public:
  explicit UnitSearch(const HeldChange& change)
      : change_(change), model_(change.history()), type_(NewType(change)) {
    for (size_t i = 0; i < change.samples.size(); ++i) {
      for (const Json* value : ValuesAt(change.samples[i], change.at)) {
        const double number = NumberIn(*value).value_or(0);
        if (number == 0 || (type_ && value->type() != *type_)) continue;
        numbers_.push_back({i, Figure(number)});
        noisy_ |= numbers_.back().number.value != number && model_.long_share() == 0;
      }
    }
    distinct_ = CountDistinct(numbers_);
  }

  std::vector<StepTexts> Candidates() {
    if (model_.empty() || numbers_.empty()) return {};
    std::vector<StepTexts> whole;
    std::vector<double> factors;
    const std::vector<Conversion> ranked =
        RankConversions(model_, distinct_, change_.finding.detail.factor.value_or(1));
    std::optional<Conversion> likeliest;
    for (const Conversion& conversion : WithWitnessed(ranked)) {
      const auto same = [&](double factor) { return SameFactor(factor, conversion.factor); };
      if (conversion.factor == 0 || conversion.factor == 1 || std::ranges::any_of(factors, same)) continue;
      if (!factors.empty() &&
          (factors.size() == kMostFactors || conversion.score < ranked.front().score - 3 * kClearMargin))
        break;
      factors.push_back(conversion.factor);
      if (!likeliest) likeliest = conversion;
      whole.push_back({ScaleStep(conversion, model_.is_clock() ? BeyondHistory(change_, conversion) : "")});
    }
    likeliest->digits =
        model_.is_clock() || likeliest->digits == Digits::kRounded ? likeliest->digits : Digits::kExact;
    const double unchanged =
        ranked.front().factor == 1 ? kLongestOdds : EvidenceOfUnchanged(OddsUnder(*likeliest));
    if (unchanged < 1) return whole;
    std::vector<StepTexts> some = OfSome();
    if (some.empty() || unchanged < 2 * kClearMargin) some.insert(some.end(), whole.begin(), whole.end());
    return some;
  }

 private:
  // With the factor that an identity gives first.
  std::vector<Conversion> WithWitnessed(std::vector<Conversion> ranked) const {
    const double factor = WitnessedFactor();
    if (factor == 0) return ranked;
    const std::vector<Conversion> with_it = RankConversions(model_, distinct_, factor);
    ranked.insert(ranked.begin(), *std::ranges::find_if(with_it, [&](const Conversion& one) {
                    return SameFactor(factor, one.factor);
                  }));
    return ranked;
  }

  double WitnessedFactor() const {
    const Grounds& grounds = change_.request.grounds;
    const double unit = model_.unit();
    const std::optional<Identity> identity = FindIdentity(grounds.memory.fields, *change_.finding.field, unit,
                                                          SoundFields(grounds.memory, grounds.findings));
    std::vector<double> ratios;
    for (size_t i = 0; identity && i < numbers_.size(); ++i) {
      const std::optional<double> expected = ExpectedBy(*identity, change_.samples[numbers_[i].record]);
      if (!expected || *expected == 0 || identity->Agrees(*expected, numbers_[i].number.value)) continue;
      ratios.push_back(numbers_[i].number.value /
                       (unit == 0 ? *expected : std::round(*expected / unit) * unit));
    }
    const double median = detect::Median(ratios);
    const auto usual =
        std::ranges::find_if(UsualFactors(), [&](double factor) { return SameFactor(factor, median); });
    return usual != UsualFactors().end()
               ? *usual
               : (std::isnormal(median) ? std::stod(fmt::format("{:.6g}", median)) : 0);
  }

  std::vector<Odds> OddsUnder(const Conversion& conversion) const {
    std::vector<Odds> odds;
    odds.reserve(distinct_.size());
    for (const Counted& one : distinct_)
      odds.push_back({OddsOfConversion(model_, conversion, one.number), one.count, true});
    return odds;
  }

  // The usual factors, and those that the digits of the largest numbers and of the smallest suggest.
  std::vector<double> FactorsOfSome() const {
    std::vector<double> factors = UsualFactors();
    std::vector<Counted> by_size = distinct_;
    std::ranges::sort(by_size, {}, [](const Counted& one) { return std::fabs(one.number.value); });
    const auto few = static_cast<ptrdiff_t>(std::min<size_t>(by_size.size(), 8));
    factors.push_back(FactorOfSteps(model_, {by_size.begin(), by_size.begin() + few}));
    factors.push_back(FactorOfSteps(model_, {by_size.end() - few, by_size.end()}));
    factors.push_back(WitnessedFactor());
    std::erase_if(factors, [](double factor) { return factor == 0 || factor == 1; });
    return factors;
  }

  std::vector<StepTexts> OfSome() {
    Conversion best;
    Mixture best_mixture;
    for (const double factor : FactorsOfSome()) {
      const Conversion conversion{factor, model_.is_clock() && factor > 1 ? Digits::kFiner : Digits::kExact,
                                  1};
      const Mixture mixture = FitMixture(OddsUnder(conversion));
      // A plainer factor comes first, and stands until another fits clearly better.
      if (mixture.evidence > best_mixture.evidence + 1)
        std::tie(best, best_mixture) = std::pair(conversion, mixture);
    }
    if (best.factor == 1) return {};
    if (const std::string when = model_.is_clock() ? BeyondHistory(change_, best) : ""; !when.empty())
      return {{ScaleStep(best, when)}};
    for (SampledNumber& one : numbers_)
      one.odds = std::clamp(OddsOfConversion(model_, best, one.number), -kLongestOdds, kLongestOdds);
    std::vector<StepTexts> candidates;
    for (const std::string& when : ConditionsFor(change_, model_, best, numbers_, best_mixture))
      candidates.push_back({ScaleStep(best, when)});
    return candidates;
  }

  StepText ScaleStep(const Conversion& conversion, std::string when) const {
    const profile::FieldProfile& all = change_.history().all;
    const std::string by = Reciprocal(conversion.factor);
    const bool inexact =
        noisy_ || conversion.digits == Digits::kRounded || conversion.digits == Digits::kFiner;
    std::string precision;
    if (model_.step() != 0 && (all.decimals.fixed() || inexact))
      precision = fmt::format(", decimals: {}", all.decimals.fixed() ? static_cast<int>(all.decimals.low)
                                                                     : FinestDecimals(conversion));
    // A clock cuts: 12:00:00.900 is still 12:00:00.
    if (!precision.empty() && model_.is_clock() && !noisy_) precision += ", rounding: down";
    if (type_) {
      const std::string has_type = HasType(change_, *type_);
      when = when.empty() || model_.is_clock() ? has_type : fmt::format("({}) and {}", when, has_type);
    }
    return {fmt::format("scale: {{field: {}, by: {}{}}}", change_.yaml(), by, precision), std::move(when)};
  }

  // Enough for the rare value with more decimals than most, where only noise is rounded away.
  int FinestDecimals(const Conversion& conversion) const {
    int decimals = model_.decimals();
    for (size_t i = 0; conversion.digits == Digits::kExact && i < distinct_.size(); ++i) {
      const Figure old(distinct_[i].number.value / conversion.factor);
      if (-old.grain <= static_cast<int>(change_.history().all.decimals.high) && !old.computed())
        decimals = std::max(decimals, -old.grain);
    }
    return decimals;
  }

  const HeldChange& change_;
  const NumberModel model_;
  const std::optional<Json::Type> type_;
  std::vector<SampledNumber> numbers_;
  std::vector<Counted> distinct_;
  bool noisy_ = false;  // Some have stray last digits from arithmetic in binary, as none used to.
};

}  // namespace

Inverse InvertUnit(const HeldChange& change) {
  if (const detect::Detail& detail = change.finding.detail; detail.offset) {
    const std::string sql =
        fmt::format("round(({} {} {:.7g}) / {:.7g}, {})", change.sql(), *detail.offset > 0 ? '-' : '+',
                    std::fabs(*detail.offset), detail.factor.value_or(1), change.history().all.decimals.high);
    return {.candidates = {{SetStep(change.at, sql, change.sql() + " is not null")}}};
  }
  Inverse inverse{.candidates = UnitSearch(change).Candidates(),
                  .unknown = "history has too few numbers to tell the factor",
                  .question = fmt::format("What is the unit of `{}` now?", change.at.str())};
  // One odd number for "no value" can pass for a new unit or sign.
  for (StepTexts& steps : MarkersToBlanks(change)) inverse.candidates.push_back(std::move(steps));
  return inverse;
}

}  // namespace weir::repair
