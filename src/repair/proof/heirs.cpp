#include "repair/proof/heirs.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "detect/detectors/detectors.h"
#include "repair/proof/factors.h"

namespace weir::repair {
namespace {

using ValueList = std::vector<const profile::Value*>;

constexpr double kMostCostOfShare = 8;  // Four standard deviations.

// 1 for a word of consent or success, -1 for its opposite, and otherwise 0.
int PolarityOf(const std::string& text) {
  constexpr auto kFor = std::to_array<std::string_view>(
      {"true", "t", "yes", "y", "on", "ok", "success", "succeeded", "pass", "passed", "active", "enabled"});
  constexpr auto kAgainst = std::to_array<std::string_view>(
      {"false", "f", "no", "n", "off", "error", "failure", "fail", "failed", "inactive", "disabled"});
  const std::string word = detect::Essence(text);
  return static_cast<int>(std::ranges::count(kFor, word) - std::ranges::count(kAgainst, word));
}

// "Credit card" for "credit_card", "M" for "male", "NY" for "New York", "yes" for "True".
bool SpellsOrShortens(const std::string& a, const std::string& b) {
  const bool a_is_shorter = a.size() <= b.size();
  const std::string shorter = detect::Essence(a_is_shorter ? a : b);
  const std::string& longer = a_is_shorter ? b : a;
  if (shorter.empty()) return false;
  if (shorter == detect::Essence(longer) || PolarityOf(a) * PolarityOf(b) == 1) return true;
  std::string initials;
  for (size_t i = 0; i < longer.size(); ++i) {
    if (i == 0 || detect::Essence(longer.substr(i - 1, 1)).empty())
      initials += detect::Essence(longer.substr(i, 1));
  }
  const bool numbered = shorter.find_first_of("0123456789") != std::string::npos;
  return !numbered && (detect::Essence(longer).starts_with(shorter) || initials == shorter);
}

// How badly the shares of new values fit those of old ones, in nats.
class Shares {
 public:
  Shares(const detect::FieldHistory& history, const profile::FieldProfile& now, double total)
      : case_(path_, history, now, context_), total_(total) {}

  double Expected(const profile::Value* old) const {
    return total_ * static_cast<double>(old->occurrences.count) / static_cast<double>(case_.all.scalars());
  }

  // Without a new value, the cost of the old one being absent by chance.
  double Cost(const profile::Value* value, const profile::Value* old) const {
    const auto scalars = static_cast<double>(case_.all.scalars());
    detect::RateBand band = detect::BandOfValue(case_, old->hash);
    // Batches remember only their commonest values.
    if (band.usual * 2 * scalars < static_cast<double>(old->occurrences.count))
      band = detect::BandOf({{static_cast<double>(old->occurrences.count), scalars}});
    return std::pow(
               band.Surprise({value != nullptr ? static_cast<double>(value->occurrences.count) : 0, total_}),
               2) /
           2;
  }

 private:
  FieldPath path_;
  detect::Context context_;
  detect::FieldCase case_;
  double total_;
};

void PairBySpelling(ValueList& added, ValueList& old, const Shares& shares, Heirs& heirs) {
  const ValueList all_added = added;
  const ValueList all_old = old;
  for (const profile::Value* value : all_added) {
    const auto like_it = [&](const profile::Value* other) {
      return SpellsOrShortens(value->text, other->text);
    };
    if (std::ranges::count_if(all_old, like_it) != 1) continue;
    const profile::Value* match = *std::ranges::find_if(all_old, like_it);
    const auto like_match = [&](const profile::Value* other) {
      return SpellsOrShortens(match->text, other->text);
    };
    if (std::ranges::count_if(all_added, like_match) != 1) continue;
    // A first letter in common may be chance, so one such pair needs its share to agree.
    heirs[value->text] = {match, shares.Cost(value, match) <= kMostCostOfShare};
    std::erase(added, value);
    std::erase(old, match);
  }
  for (auto& [value, heir] : heirs) heir.clear |= added.empty() && heirs.size() > 1;
}

void PairByShares(ValueList added, ValueList old, const Shares& shares, Heirs& heirs) {
  for (ValueList* list : {&added, &old})
    std::ranges::stable_sort(*list, std::greater(),
                             [](const profile::Value* value) { return value->occurrences.count; });
  // An old value that is left over, and should have come, may have been merged with another.
  double missing = 0;
  for (size_t i = added.size(); i < old.size(); ++i) missing += shares.Expected(old[i]);
  const bool one_for_one = added.size() <= old.size() && missing < 1;
  added.resize(old.size());
  for (size_t i = 0; i < old.size() && added[i] != nullptr; ++i) {
    bool clear = one_for_one && shares.Cost(added[i], old[i]) <= kMostCostOfShare;
    for (size_t j = 0; j < old.size() && clear; ++j) {
      const double exchanged = shares.Cost(added[i], old[j]) + shares.Cost(added[j], old[i]);
      clear =
          j == i || exchanged - shares.Cost(added[i], old[i]) - shares.Cost(added[j], old[j]) >= kClearMargin;
    }
    // A lone new value may be new in earnest, unless the old one would surely have come.
    heirs[added[i]->text] = {old[i], clear && shares.Cost(nullptr, old[i]) >= kClearMargin};
  }
}

}  // namespace

Heirs FindHeirs(const detect::FieldHistory& history, const profile::FieldProfile& now) {
  ValueList added;
  ValueList gone;
  ValueList all;
  double new_values = 0;
  for (const profile::Value& value : now.values) {
    if (history.all.FindValue(value.hash) != nullptr) continue;
    added.push_back(&value);
    new_values += static_cast<double>(value.occurrences.count);
  }
  for (const profile::Value& value : history.all.values) {
    all.push_back(&value);
    if (now.FindValue(value.hash) == nullptr) gone.push_back(&value);
  }
  // If the old names are still about, some producers have renamed them all.
  const bool mixed = gone.size() < added.size();
  ValueList& old = mixed ? all : gone;
  const Shares shares(history, now, mixed ? new_values : static_cast<double>(now.scalars()));
  Heirs heirs;
  PairBySpelling(added, old, shares, heirs);
  PairByShares(added, old, shares, heirs);
  return heirs;
}

}  // namespace weir::repair
