#include "detect/detectors/unit_evidence.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "profile/number.h"

namespace weir::detect {
namespace {

// How likely a number is to have a given decade and count of digits, going by a field's past.
class MagnitudeModel {
 public:
  explicit MagnitudeModel(const std::vector<profile::Magnitude>& past) : past_(past) {
    for (const profile::Magnitude& one : past) {
      const auto count = static_cast<double>(one.occurrences.count);
      total_ += count;
      decades_[one.decade] += count;
      digits_[one.digits] += count;
      grains_[one.grain()] += count;
    }
  }

  double MeanGrain() const {
    double sum = 0;
    for (const auto& [grain, count] : grains_) sum += grain * count;
    return sum / total_;
  }

  double Seen(int decade, int digits) const {
    const auto at = std::find_if(past_.begin(), past_.end(), [&](const auto& one) {
      return one.decade == decade && one.digits == digits;
    });
    return at == past_.end() ? 0 : static_cast<double>(at->occurrences.count);
  }

  double Chance(int decade, int digits) const {
    const double seen = Seen(decade, digits);
    // An unseen kind of number mostly ends at the usual place, and now and then is as round as the usual
    // ones.
    const double like_others =
        digits == profile::kManyDigits
            ? Near(digits_, digits)
            : (1 - kFew) * Near(grains_, decade - digits + 1) + kFew * Near(digits_, digits);
    const auto in_decade = decades_.find(decade);
    return Near(decades_, decade) * (seen + 2 * like_others) /
           ((in_decade == decades_.end() ? 0 : in_decade->second) + 2);
  }

 private:
  // The share of `key`, with one more value that falls off with the distance from those seen.
  double Near(const std::map<int, double>& counts, int key) const {
    double chance = 0;
    for (const auto& [seen, count] : counts) {
      chance =
          std::max(chance, seen == key ? count + 1 : std::pow(kChanceOfNextDecade, std::abs(seen - key) - 1));
    }
    return chance / (total_ + 1);
  }

  const std::vector<profile::Magnitude>& past_;
  double total_ = 0;
  std::map<int, double> decades_;
  std::map<int, double> digits_;
  std::map<int, double> grains_;
};

// Most batches have no kind of number that is much commoner than it was, and need no more thought.
bool HasForeignNumbers(const FieldCase& c, double sized, double sized_before) {
  double foreign = 0;
  auto past = c.all.magnitudes.begin();
  for (const profile::Magnitude& one : c.now.magnitudes) {
    const auto key = std::pair(one.decade, one.digits);
    while (past != c.all.magnitudes.end() && std::pair(past->decade, past->digits) < key) ++past;
    const bool seen = past != c.all.magnitudes.end() && std::pair(past->decade, past->digits) == key;
    if (!seen ||
        past->occurrences.count / sized_before * kRiseOfForeignNumber < one.occurrences.count / sized)
      foreign += static_cast<double>(one.occurrences.count);
  }
  return foreign >= 2 && foreign >= kTrace * sized;
}

double ShareIn(const profile::FieldProfile& field, const std::set<int>& decades) {
  uint64_t count = 0;
  for (const profile::Magnitude& one : field.magnitudes)
    count += decades.contains(one.decade) ? one.occurrences.count : 0;
  return Ratio(count, field.numbers() - field.zeros.count);
}

// A field that grows has left the decades of its past behind.
double LatestShareIn(const profile::FieldProfile& all, const std::set<int>& decades) {
  Rate rate;
  for (const double value : all.SortedNumbers()) {
    if (value == 0) continue;
    rate.total += 1;
    rate.hits += decades.contains(static_cast<int>(std::floor(std::log10(std::fabs(value))))) ? 1 : 0;
  }
  return rate.share();
}

struct Weighed {
  UnitShift shift;
  double evidence = 0;
};

Weighed WeighPower(const FieldCase& c, const MagnitudeModel& model, int power, double sized) {
  Weighed weighed{.shift = {.power = power}};
  double witnesses = 0;
  std::set<int> decades;
  Rate grain;
  for (const profile::Magnitude& one : c.now.magnitudes) {
    const double odds = model.Chance(one.decade - power, one.digits) / model.Chance(one.decade, one.digits);
    if (odds < kOddsOfHit || model.Seen(one.decade - power, one.digits) == 0) continue;
    // A counter that has reached 100 has taken one more step.
    if (one.low == one.high && one.low == c.all.highest.number + 1) continue;
    decades.insert(one.decade);
    // Copies of one value may be one event.
    const double count = std::min<double>(
        one.occurrences.count, one.low == one.high ? 2 + std::log(one.occurrences.count) : HUGE_VAL);
    weighed.shift.Add(one);
    if (one.digits < profile::kManyDigits) grain = {grain.hits + count * one.grain(), grain.total + count};
    weighed.evidence += count * std::log(odds);
    witnesses += count;
  }
  const double share = Ratio(weighed.shift.changed.count, sized);
  // A new cluster whose last digits stand where they always did is in the old unit.
  if (grain.total * 2 > witnesses && (grain.share() - model.MeanGrain()) / power < kHalf) return {};
  // Numbers that were merely rounded have new digits too, but are no more in their decades than before.
  if (ShareIn(c.now, decades) - std::max(ShareIn(c.all, decades), LatestShareIn(c.all, decades)) <
      kShareInNewDecades * share)
    return {};
  weighed.evidence =
      share < kTrace || witnesses < 2 ? 0 : weighed.evidence + witnesses * (std::log(share) - (1 - share));
  weighed.shift.sure = weighed.evidence >= kEvidenceOfSureUnit + 2 * c.context.bar &&
                       witnesses >= kFewValues && share >= 2 * kTrace &&
                       weighed.evidence >= 2 * kEvidenceOfEachValue * witnesses;
  if (weighed.evidence < kEvidenceOfEachValue * witnesses) weighed.evidence = 0;
  return weighed;
}

struct Gap {
  double size = 0;   // In decades.
  double error = 0;  // Its standard deviation in an ordinary batch.
};

template <typename F>
Gap GapFromPast(const std::vector<const FieldSummary*>& past, double now, double luck, F value_of) {
  std::vector<double> series;
  for (const FieldSummary* one : past) {
    if (!std::isnan(value_of(*one))) series.push_back(value_of(*one));
  }
  if (series.empty() || std::isnan(now)) return {.size = std::nan("")};
  const Forecast forecast = Predict(series);
  const double unknown = kSmallestLevelChange / static_cast<double>(series.size());
  return {now - forecast.center, std::max({forecast.spread, luck, unknown, 2 * kLeastSpread})};
}

// A summary's level but for rounding, or NaN. It spares most pieces of a stream the sort and the logarithms.
double QuickLevel(const profile::FieldProfile& field) {
  static_assert(profile::kMaxSample < 1000, "the product of the fractions must not underflow");
  double fractions = 1;
  double exponents = 0;
  double count = 0;
  for (const profile::Sample& one : field.sample) {
    if (std::isnan(one.number) || one.number == 0) continue;
    int exponent = 0;
    fractions *= std::frexp(std::fabs(one.number), &exponent);
    exponents += exponent;
    count += 1;
  }
  return count > 0 ? (std::log10(fractions) + exponents * std::log10(2.0)) / count : std::nan("");
}

}  // namespace

void UnitShift::Add(const profile::Magnitude& magnitude) {
  low = changed.count == 0 ? magnitude.low : std::min(low, magnitude.low);
  high = std::max(high, magnitude.high);
  changed.line =
      changed.count == 0 ? magnitude.occurrences.line : std::min(changed.line, magnitude.occurrences.line);
  changed.count += magnitude.occurrences.count;
}

std::vector<UnitOdds> OddsOfOtherUnit(const profile::FieldProfile& past, const profile::FieldProfile& now,
                                      bool larger) {
  const MagnitudeModel model(past.magnitudes);
  std::vector<UnitOdds> all;
  for (const profile::Magnitude& one : now.magnitudes) {
    UnitOdds& best = all.emplace_back();
    for (const int size : kUsualPowers) {
      const int power = larger ? size : -size;
      const double odds = model.Chance(one.decade - power, one.digits) / model.Chance(one.decade, one.digits);
      if (odds > best.odds)
        best = {power, model.Seen(one.decade - power, one.digits) == 0 ? std::min(odds, 1.0) : odds};
    }
  }
  return all;
}

bool HasRareNumber(const profile::FieldProfile& past, const profile::FieldProfile& now) {
  auto known = past.magnitudes.begin();
  for (const profile::Magnitude& one : now.magnitudes) {
    const auto key = std::pair(one.decade, one.digits);
    while (known != past.magnitudes.end() && std::pair(known->decade, known->digits) < key) ++known;
    if (known == past.magnitudes.end() || std::pair(known->decade, known->digits) != key ||
        Ratio(known->occurrences.count, past.numbers()) < kShareOfRareNumber)
      return true;
  }
  return false;
}

std::optional<UnitShift> ShiftOfAll(const FieldCase& c) {
  if (c.context.extent == Extent::kPiece && c.now.numbers() < kValuesForShape) return std::nullopt;
  std::vector<const FieldSummary*> past = c.usual();
  std::erase_if(past, [](const FieldSummary* one) { return one->sized() == 0; });
  if (past.empty() || std::fabs(QuickLevel(c.now) - past.back()->level) < kLevelOfTenfold - kLeastSpread)
    return std::nullopt;
  const FieldSummary& now = c.summary();
  if (std::fabs(now.level - past.back()->level) < kLevelOfTenfold) return std::nullopt;

  double values = 0;
  double scatter = 0;
  for (const FieldSummary* one : past) {
    values += static_cast<double>(one->sized());
    scatter += static_cast<double>(one->sized()) * one->scatter;
  }
  scatter = (scatter + kValuesForShare * kScatterWithoutHistory) / (values + kValuesForShare);
  const double draws = std::min<double>(now.sized(), kWitnessesOfValue * c.Witnesses());
  const double luck = std::sqrt(1 / draws + 1 / values);
  const Gap level =
      GapFromPast(past, now.level, scatter * luck, [](const FieldSummary& one) { return one.level; });
  const Gap grain =
      GapFromPast(past, now.grain, kHalf * luck, [](const FieldSummary& one) { return one.grain; });

  // Size and last digit moved together.
  UnitShift shift{.power = std::isnan(grain.size) ? 0 : static_cast<int>(std::lround(grain.size))};
  const bool together =
      shift.power != 0 &&
      std::fabs(grain.size - shift.power) <= std::max(2 * kSmallestLevelChange, kWithinLuck * grain.error) &&
      std::fabs(level.size - shift.power) <=
          std::max(2 * kSmallestLevelChange, (kWithinLuck + 1) * level.error) &&
      level.size / shift.power > kLevelOfTenfold &&
      now.distinct >= (std::abs(shift.power) == 1 ? kFewValues : 2);
  const double surprise = std::hypot(level.size / level.error, grain.size / grain.error);
  if (together && surprise >= c.context.bar + kSurpriseOfHeavyTails - kSurpriseToBeSure) {
    shift.sure = surprise >= c.context.bar + kSurpriseOfHeavyTails + kSurpriseToBeSure &&
                 std::fabs(grain.size) >= (kWithinLuck + 1) * grain.error;
  } else {
    // Or size alone moved, by just a power of ten, and the values kept their shape.
    shift.power = static_cast<int>(std::lround(level.size));
    const bool same_shape =
        std::fabs(now.scatter - scatter) <= kSmallestLevelChange + scatter * (kQuarter + kWithinLuck * luck);
    // Whole numbers that kept their last digit's place have grown, not been multiplied by ten.
    if (std::abs(shift.power) == 1 && std::fabs(grain.size) < kHalf && scatter > kSameLevel)
      return std::nullopt;
    if (shift.power == 0 || now.distinct < (std::abs(shift.power) == 1 ? kFewValues : 2) || !same_shape)
      return std::nullopt;
    if (std::fabs(level.size - shift.power) > std::max(kSmallestLevelChange, kWithinLuck * level.error))
      return std::nullopt;
    if (std::fabs(level.size) < (c.context.bar + kSurpriseOfHeavyTails) * level.error) return std::nullopt;
    // Sizes that the field has had all along are no new unit, nor is a counter that runs in another range.
    const bool counter =
        c.now.decimals.high == 0 && now.variety >= static_cast<float>(now.numbers()) &&
        now.quantiles.back() - now.quantiles.front() <= kStepOfCounter * static_cast<double>(now.numbers());
    if (counter ||
        (std::abs(shift.power) >= 2 && ShareIn(c.all, {static_cast<int>(std::floor(now.level))}) > kTrace &&
         scatter < 2 * kWideScatter))
      return std::nullopt;
    shift.sure = std::abs(shift.power) >= 2 ||
                 (std::fabs(level.size) >= kSurpriseOfTenfold * level.error && std::isnan(grain.size));
  }
  for (const profile::Magnitude& one : c.now.magnitudes) shift.Add(one);
  if (c.context.extent == Extent::kWindow) shift.changed.line = 0;
  return shift;
}

std::optional<UnitShift> ShiftOfSome(const FieldCase& c) {
  const auto sized = static_cast<double>(c.now.numbers() - c.now.zeros.count);
  const auto sized_before = static_cast<double>(c.all.numbers() - c.all.zeros.count);
  if (sized_before < kValuesForHabit || !HasForeignNumbers(c, sized, sized_before)) return std::nullopt;
  const MagnitudeModel model(c.all.magnitudes);
  Weighed best;
  for (const int power : kPowersOfSome) {
    const Weighed weighed = WeighPower(c, model, power, sized);
    if (weighed.evidence > best.evidence) best = weighed;
  }
  const double needed = kEvidenceOfSomeUnit + (c.context.extent == Extent::kBatch ? 0 : kEvidenceForStreams);
  return best.evidence >= needed ? std::optional(best.shift) : std::nullopt;
}

}  // namespace weir::detect
