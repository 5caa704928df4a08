#include "repair/proof/number_model.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "detect/detectors/detectors.h"
#include "profile/number.h"
#include "profile/profiler.h"

namespace weir::repair {
namespace {

// Sizes are in decades.
constexpr double kNarrowestSizes = 0.01;
constexpr double kTailOfSizes = 0.25;  // Beyond all past sizes, the chance falls by e over this much.
constexpr double kSteadiestLevel = 0.02;
constexpr double kSteadiestClock = 0.002;  // Three months, in seconds since 1970.
// A new finest digit comes with a new format, which is far rarer than a new largest value.
constexpr double kRarityOfFinerDigits = 1e-3;
constexpr double kChanceOffStep = 0.02;
constexpr size_t kValuesToKnowStep = 8;

}  // namespace

NumberModel::NumberModel(const detect::FieldHistory& history) : history_(history) {
  const profile::FieldProfile& all = history.all;
  if (all.magnitudes.empty()) return;
  clock_ = detect::IsClock(all);
  LearnSizes();
  LearnDigits();
}

void NumberModel::LearnSizes() {
  for (const profile::Magnitude& one : history_.all.magnitudes) {
    Decade& decade = decades_[one.decade];
    decade.low = decade.count == 0 ? std::log10(one.low) : std::min(decade.low, std::log10(one.low));
    decade.high = decade.count == 0 ? std::log10(one.high) : std::max(decade.high, std::log10(one.high));
    decade.count += static_cast<double>(one.occurrences.count);
    sized_ += static_cast<double>(one.occurrences.count);
  }
  for (const double number : history_.all.SortedNumbers()) {
    if (number != 0) latest_.push_back(std::log10(std::fabs(number)));
  }
  for (auto one = decades_.begin(); latest_.size() < 2 && one != decades_.end(); ++one)
    latest_.insert(latest_.end(), {one->second.low, one->second.high});
  const auto count = static_cast<double>(latest_.size());
  const double mean = std::accumulate(latest_.begin(), latest_.end(), 0.0) / count;
  for (const double size : latest_) scatter_ += std::pow(size - mean, 2) / count;
  scatter_ = std::sqrt(scatter_);
  bandwidth_ = std::max({scatter_ * std::pow(count, -0.2), Level(count).spread, kNarrowestSizes});
}

void NumberModel::LearnDigits() {
  const profile::FieldProfile& all = history_.all;
  for (const profile::Magnitude& one : all.magnitudes) {
    const auto count = static_cast<double>(one.occurrences.count);
    if (one.digits >= profile::kManyDigits) {
      computed_ += count / sized_;
    } else {
      grains_[one.grain()] += count / sized_;
      decades_[one.decade].grains[one.grain()] += count;
    }
  }
  last_digits_.fill(1);
  if (computed_ > 0.3) {
    grains_.clear();
    step_ = all.decimals.high == 0 ? 1 : 0;
    return;
  }
  std::vector<Figure> figures;
  size_t distinct = 0;
  for (const double number : all.SortedNumbers()) {
    const Figure figure(number);
    if (figure.digits == 0 || figure.computed()) continue;
    distinct += figures.empty() || figures.back().value != figure.value ? 1 : 0;
    figures.push_back(figure);
  }
  if (distinct < kValuesToKnowStep) {
    step_ = std::pow(10.0, std::min(grains_.begin()->first, 0));
    return;
  }
  step_ = CommonStep(figures);
  step_grain_ = Figure(step_).grain;
  std::array<double, 10> counts{};
  for (const Figure& figure : figures) counts[figure.units % 10] += figure.grain == step_grain_ ? 1 : 0;
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  const double prior = static_cast<double>(figures.size()) /
                       static_cast<double>(distinct);  // Repeats of a value are one witness.
  for (size_t digit = 1; digit < 10; ++digit)
    last_digits_[digit] = 9 * (counts[digit] + prior) / (total + 9 * prior);
}

int NumberModel::decimals() const {
  double finer = 0;
  for (const auto& [grain, share] : grains_) {
    finer += share;
    if (finer > 0.01) return std::max({-grain, -Figure(step_).grain, 0});
  }
  return 0;
}

double NumberModel::unit() const { return step_ == 0 ? 0 : std::pow(10.0, -decimals()); }

double NumberModel::Density(double log_size) const {
  const int64_t cell = std::llround(4 * log_size / bandwidth_);
  const auto [known, added] = densities_.try_emplace(cell);
  if (!added) return known->second;
  const double at = static_cast<double>(cell) * bandwidth_ / 4;
  double lately = 0;
  for (const double size : latest_) lately += std::exp(-std::pow((at - size) / bandwidth_, 2) / 2);
  lately /= static_cast<double>(latest_.size()) * bandwidth_ * std::sqrt(2 * std::numbers::pi);
  // The latest values say where most lie, and the whole life how far the rare ones reach.
  const double low = decades_.begin()->second.low;
  const double high = decades_.rbegin()->second.high;
  const double beyond = std::max({low - at, at - high, 0.0});
  lately *= beyond > 0 ? std::exp(-beyond / kTailOfSizes) : 1;
  double ever = 0;
  for (const auto& [number, decade] : decades_) {
    if (at < decade.low - kNarrowestSizes || at > decade.high + kNarrowestSizes) continue;
    ever += decade.count / sized_ / (decade.high - decade.low + 2 * kNarrowestSizes);
  }
  const double new_size = Novelty() / kTailOfSizes * std::exp(-std::min(beyond / kTailOfSizes, 100.0));
  return known->second = (lately + ever) / 2 + new_size;
}

double NumberModel::GrainChance(const Figure& number) const {
  double anywhere = Novelty() * std::pow(0.1, std::max(number.grain - grains_.rbegin()->first, 0));
  // A number has no digit above its first, so those of a small decade are seldom round.
  double possible = anywhere;
  for (const auto& [grain, share] : grains_) possible += grain <= number.decade() ? share : 0;
  if (const auto seen = grains_.find(number.grain); seen != grains_.end()) anywhere += seen->second;
  anywhere /= possible;
  const auto decade = decades_.find(number.decade());
  if (decade == decades_.end()) return anywhere;
  const auto seen = decade->second.grains.find(number.grain);
  constexpr double kPrior = 20;
  return ((seen != decade->second.grains.end() ? seen->second : 0) + kPrior * anywhere) /
         (decade->second.count + kPrior);
}

double NumberModel::PlainStretch(const Figure& number) const {
  const double finest = number.finest_stretch();
  if (step_ == 0) return finest;
  const double own = std::max(std::pow(10.0, number.grain), finest);
  if (IsMultiple(number.value, step_)) return std::max(step_, finest);
  const bool had_such = !grains_.empty() && number.grain >= grains_.begin()->first;
  if (had_such) return kChanceOffStep * std::min(own, step_);
  return own * (number.computed() && computed_ > 0 && !grains_.empty() ? computed_
                                                                       : Novelty() * kRarityOfFinerDigits);
}

double NumberModel::Stretch(const Figure& number) const {
  const double plain = PlainStretch(number);
  if (grains_.empty() || number.grain < grains_.begin()->first) return plain;
  const double habitual =
      GrainChance(number) * std::pow(10.0, number.grain) / 0.9 *
      (number.digits > 1 && number.grain == step_grain_ ? last_digits_[number.units % 10] : 1);
  const double doubt = std::max(20 / (sized_ + 20), 0.1);
  return doubt * plain + (1 - doubt) * habitual;
}

double NumberModel::ChanceWithin(double number, double width) const {
  const auto negatives = static_cast<double>(history_.all.negatives.count);
  const double sign = ((number < 0 ? negatives : sized_ - negatives) + 0.1) / (sized_ + 0.2);
  const double size = std::fabs(number);
  return std::log(sign * Density(std::log10(size))) + std::log(width / size / std::numbers::ln10);
}

double NumberModel::Chance(const Figure& number) const {
  const profile::FieldProfile& all = history_.all;
  const double smooth = ChanceWithin(number.value, Stretch(number));
  if (all.many_values) return smooth;
  const double open = std::clamp(10 * detect::ChanceOfNewValue(all), 0.05, 1.0);
  const profile::Value* known = all.FindValue(profile::HashOfNumber(number.value));
  if (known == nullptr) return smooth + std::log(open);
  return std::log(open * std::exp(smooth) +
                  (1 - open) * static_cast<double>(known->occurrences.count) / sized_);
}

bool NumberModel::HasHad(double number) const {
  const profile::FieldProfile& all = history_.all;
  if (number == 0) return all.zeros.count != 0;
  const auto negatives = static_cast<double>(all.negatives.count);
  if (empty() || (number < 0 ? negatives : sized_ - negatives) == 0) return false;
  const double size = std::log10(std::fabs(number));
  const double reach = std::max(scatter_ / 2, kSteadiestLevel);
  return size >= decades_.begin()->second.low - reach && size <= decades_.rbegin()->second.high + reach;
}

bool NumberModel::HasDigitsOf(const Figure& number) const {
  if (grains_.empty()) return step_ == 0 || number.grain >= 0;
  return number.grain >= grains_.begin()->first || (number.computed() && computed_ > 0);
}

std::vector<double> NumberModel::PastLevels() const {
  std::vector<double> levels;
  for (const detect::FieldSummary* one : detect::UsualOnes(history_.recent)) {
    if (one->sized() != 0) levels.push_back(one->level);
  }
  return levels;
}

bool NumberModel::HasLeftLevel(double level, double values) const {
  const std::vector<double> levels = PastLevels();
  if (clock_ || levels.size() < detect::kBatchesToLearn) return false;
  const auto half = levels.begin() + std::ssize(levels) / 2;
  const double spread = detect::Predict(levels).spread;
  const double trend = detect::Median({half, levels.end()}) - detect::Median({levels.begin(), half});
  const double luck = scatter_ / std::sqrt(values);
  const auto [low, high] = std::ranges::minmax_element(levels);
  const double margin = std::max({luck, spread, kNarrowestSizes / 2});
  return std::fabs(trend) < 2 * spread && std::fabs(level - detect::Median(levels)) > 4 * luck &&
         (level < *low - margin || level > *high + margin);
}

detect::Forecast NumberModel::Level(double values) const {
  std::vector<double> levels = PastLevels();
  if (levels.empty())
    levels.push_back(std::accumulate(latest_.begin(), latest_.end(), 0.0) /
                     static_cast<double>(latest_.size()));
  detect::Forecast level = detect::Predict(levels);
  const double luck = (scatter_ + (clock_ ? 0 : 1 / sized_)) * std::sqrt(1 / values + 1 / sized_);
  const double unknown = clock_ ? 0 : 0.1 / static_cast<double>(levels.size());
  level.spread = std::max({level.spread, luck, unknown, clock_ ? kSteadiestClock : kSteadiestLevel});
  return level;
}

double NumberModel::SurpriseOfSigns(detect::Rate negative) const {
  std::vector<detect::Rate> rates;
  for (const detect::FieldSummary* one : detect::UsualOnes(history_.recent))
    rates.push_back(detect::RateOf(one->negatives, one->sized()));
  if (rates.empty()) rates.push_back({static_cast<double>(history_.all.negatives.count), sized_});
  return std::fabs(detect::BandOf(rates).Surprise(negative));
}

}  // namespace weir::repair
