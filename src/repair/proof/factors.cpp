#include "repair/proof/factors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "detect/units.h"

namespace weir::repair {
namespace {

using Digits = Conversion::Digits;
using detect::kOtherUnits;
using detect::kTimeUnits;

// How unusual each is among producers, in nats below a power of ten.
constexpr double kRarityOfTimeUnit = 3.5;
constexpr double kRarityOfOtherUnit = 5;
constexpr double kRarityOfAnyFactor = 6;  // For one that the digits give, or for a decade of unknown ones.
constexpr double kRarityOfSignAsWell = 6;
constexpr double kRarityOfNewRounding = 2;
constexpr double kRarityOfNewDigits = 6;
constexpr double kRarityOfRoundingToTens = 3;
constexpr double kRarityOfRoundingToOddStep = 8;

// Digits are weighed as if there were no more values than this, and a habit counts against a factor only
// beyond this much a value, since both are known from a sample.
constexpr double kMostDigitWitnesses = 60;
constexpr double kNoiseInHabits = 0.15;

bool IsPowerOfTen(double factor) { return Figure(factor).units == 1; }

double RarityOf(double factor) {
  const double size = std::fabs(factor);
  const auto is = [&](double unit) { return SameFactor(size, unit) || SameFactor(size, 1 / unit); };
  const double sign = factor < 0 && size != 1 ? kRarityOfSignAsWell : 0;
  if (IsPowerOfTen(size)) return sign;
  if (std::ranges::any_of(kTimeUnits, is)) return sign + kRarityOfTimeUnit;
  return sign + (std::ranges::any_of(kOtherUnits, is) ? kRarityOfOtherUnit : kRarityOfAnyFactor);
}

// Student's t with six degrees of freedom, since real batches have their odd days.
double CostOfSurprise(double deviations) { return 3.5 * std::log1p(deviations * deviations / 6); }

// The old number that a conversion started from.
struct Origin {
  Figure number;
  double chance = 0;  // That it came out as it did, as a logarithm. Half way, a rounding may go either way.
};

Origin OriginOf(const NumberModel& model, const Conversion& conversion, double number) {
  if (conversion.digits == Digits::kRounded) {
    const double old = std::round(number / conversion.factor / model.step()) * model.step();
    const double beyond = std::fabs(old * conversion.factor - number) - conversion.step / 2;
    const double noise = 1e-13 * std::fabs(number);
    if (old != 0 && beyond <= noise) return {Figure(old), beyond < -noise ? 0 : -std::numbers::ln2};
  }
  return {Figure(number / conversion.factor)};
}

double StepOf(const std::vector<Counted>& numbers) {
  std::vector<Figure> figures;
  figures.reserve(numbers.size());
  for (const Counted& one : numbers) figures.push_back(one.number);
  return CommonStep(figures);
}

class Ranking {
 public:
  Ranking(const NumberModel& model, const std::vector<Counted>& numbers)
      : model_(model), step_(StepOf(numbers)) {
    constexpr size_t kMostWeighed = 400;
    double negatives = 0;
    for (size_t i = 0; i < numbers.size(); ++i) {
      const Counted& one = numbers[i];
      total_ += one.count;
      level_ += one.count * std::log10(std::fabs(one.number.value));
      negatives += one.number.value < 0 ? one.count : 0;
      finest_ = std::min(finest_, std::pow(10.0, std::max(one.number.grain, one.number.decade() - 12)));
      if (i % (numbers.size() / kMostWeighed + 1) == 0) weighed_.push_back(one);
    }
    level_ /= total_;
    const auto distinct = static_cast<double>(numbers.size());
    const double independent = std::min(total_, 3 * distinct);
    digit_witnesses_ = std::min(distinct, kMostDigitWitnesses);
    usual_ = model.Level(independent);
    const double negative = negatives / total_ * independent;
    sign_costs_ = {CostOfSurprise(model.SurpriseOfSigns({negative, independent})),
                   CostOfSurprise(model.SurpriseOfSigns({independent - negative, independent}))};
  }

  void Try(double factor) {
    if (factor == 0 ||
        std::ranges::any_of(ranked_, [&](const auto& one) { return SameNumber(one.factor, factor); }))
      return;
    Add({factor, Digits::kExact}, 0);
    if (model_.step() == 0) return;
    const double converted_step = model_.step() * std::fabs(factor);
    if (SameNumber(converted_step, finest_)) return;
    if (converted_step < finest_) {
      Add({factor, Digits::kCoarser, finest_}, IsPowerOfTen(factor) ? kRarityOfNewRounding : 0);
    } else {
      // A producer that multiplies keeps the old decimals or none, and seldom some in between.
      const bool dropped = finest_ < 1 && finest_ > 2 * model_.step();
      if (!IsPowerOfTen(factor))
        Add({factor, Digits::kRounded, finest_}, dropped ? kRarityOfNewRounding : 0.1);
      Add({factor, Digits::kFiner, finest_}, model_.is_clock() ? 0 : kRarityOfNewDigits);
    }
  }

  // Whatever factor gives the usual level, with the numbers rounded to the step that they have.
  void TryUnknown() {
    // People choose round times, so a clock's digits suggest factors that its level rules out.
    const auto on_time = [](const Conversion& one) { return one.surprise < detect::kWithinLuck; };
    if (model_.is_clock() && std::ranges::any_of(ranked_, on_time)) return;
    const double step = step_ != 0 ? step_ : finest_;
    const double rounding =
        !IsPowerOfTen(step) ? kRarityOfRoundingToOddStep : (step > 1 ? kRarityOfRoundingToTens : 0);
    const double digits = DigitScore({0, Digits::kCoarser, step});
    ranked_.push_back({.factor = 0,
                       .digits = Digits::kCoarser,
                       .step = step,
                       .score = digit_witnesses_ * digits - rounding - kRarityOfAnyFactor +
                                std::log(usual_.spread * std::sqrt(2 * std::numbers::pi)) -
                                std::min(sign_costs_[0], sign_costs_[1] + kRarityOfSignAsWell)});
  }

  std::vector<Conversion> Finish() {
    std::ranges::stable_sort(ranked_, std::greater(), &Conversion::score);
    return std::move(ranked_);
  }

 private:
  template <typename F>
  double Mean(F of) const {
    detect::Rate mean;
    for (const Counted& one : weighed_)
      mean = {mean.hits + one.count * of(one.number), mean.total + one.count};
    return mean.share();
  }

  double DigitScore(const Conversion& conversion) const {
    if (model_.step() == 0 || conversion.digits >= Digits::kFiner) {
      const double step = model_.step() == 0 ? 0 : conversion.step;
      return Mean([&](const Figure& number) { return std::log(std::max(step, number.finest_stretch())); });
    }
    const double plain = Mean([&](const Figure& number) {
      const Origin old = OriginOf(model_, conversion, number.value);
      return old.chance + std::log(model_.PlainStretch(old.number) * std::fabs(conversion.factor));
    });
    const double habit = Mean([&](const Figure& number) {
      const Figure old = OriginOf(model_, conversion, number.value).number;
      return std::log(model_.Stretch(old) / model_.PlainStretch(old));
    });
    return plain + (habit < 0 ? std::min(habit + kNoiseInHabits, 0.0) : habit);
  }

  void Add(Conversion conversion, double rarity) {
    conversion.surprise =
        std::fabs(level_ - std::log10(std::fabs(conversion.factor)) - usual_.center) / usual_.spread;
    conversion.score = digit_witnesses_ * DigitScore(conversion) - CostOfSurprise(conversion.surprise) -
                       sign_costs_[conversion.factor < 0 ? 1 : 0] - RarityOf(conversion.factor) - rarity;
    ranked_.push_back(conversion);
  }

  const NumberModel& model_;
  double step_ = 0;
  double finest_ = 1;  // Nobody rounds a conversion to more than whole numbers.
  double total_ = 0;
  double level_ = 0;
  double digit_witnesses_ = 0;
  detect::Forecast usual_;
  std::array<double, 2> sign_costs_{};  // As they are, and negated.
  std::vector<Counted> weighed_;
  std::vector<Conversion> ranked_;
};

}  // namespace

bool SameFactor(double a, double b) { return std::fabs(a - b) <= 2e-5 * std::fabs(a); }

const std::vector<double>& UsualFactors() {
  static const std::vector<double> kFactors = [] {
    std::vector<double> factors = {-1};
    const auto add = [&](double unit) { factors.insert(factors.end(), {unit, 1 / unit}); };
    for (int power = 1; power <= 9; ++power) add(std::pow(10.0, power));
    std::ranges::for_each(kTimeUnits, add);
    std::ranges::for_each(kOtherUnits, add);
    return factors;
  }();
  return kFactors;
}

double FactorOfSteps(const NumberModel& model, const std::vector<Counted>& numbers) {
  return model.step() == 0 || model.is_clock() ? 0 : Figure(StepOf(numbers) / model.step()).value;
}

std::vector<Conversion> RankConversions(const NumberModel& model, const std::vector<Counted>& numbers,
                                        double factor, const std::vector<double>& others) {
  Ranking ranking(model, numbers);
  const double by_steps = FactorOfSteps(model, numbers);
  for (const double one : {1.0, factor, -factor, by_steps, -by_steps}) ranking.Try(one);
  for (const double one : others) ranking.Try(one);
  ranking.TryUnknown();
  return ranking.Finish();
}

double OddsOfConversion(const NumberModel& model, const Conversion& conversion, const Figure& number) {
  const double old = number.value / conversion.factor;
  if (model.step() == 0)
    return model.ChanceWithin(old, std::fabs(old)) -
           model.ChanceWithin(number.value, std::fabs(number.value));
  if (conversion.digits >= Digits::kFiner)
    return model.ChanceWithin(old, conversion.step / std::fabs(conversion.factor)) - model.Chance(number);
  const Origin origin = OriginOf(model, conversion, number.value);
  return origin.chance + model.Chance(origin.number) - model.Chance(number);
}

std::string Reciprocal(double factor) {
  const Figure inverse(1 / factor);
  if (inverse.digits <= Figure(factor).digits) return PlainDecimal(inverse.value);
  return fmt::format("{}1/{}", factor < 0 ? "-" : "", PlainDecimal(std::fabs(factor)));
}

std::string Describe(const Conversion& conversion) {
  const double factor = conversion.factor;
  if (factor == 0) return "converted by another factor, or of another meaning";
  const char* rounded = conversion.digits == Digits::kCoarser ? " and rounded" : "";
  if (factor == 1) return conversion.digits == Digits::kCoarser ? "rounded" : "in the old unit";
  if (factor == -1) return fmt::format("negated{}", rounded);
  const bool divided = std::fabs(factor) < 1 && Figure(1 / factor).digits <= Figure(factor).digits;
  return fmt::format("{} by {}{}", divided ? "divided" : "multiplied",
                     PlainDecimal(divided ? 1 / factor : factor), rounded);
}

}  // namespace weir::repair
