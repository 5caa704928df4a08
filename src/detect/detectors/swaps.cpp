#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

constexpr size_t kMostSuspects = 200;

struct Suspect {
  const FieldCase* field = nullptr;
  double unlike_itself = 0;
  double drift = 0;
  bool taken = false;
};

// Numbers of like size are told apart by which ones recur: the share of new ones, beyond what the latest
// values foretell.
double Strangeness(const FieldHistory& history, const profile::FieldProfile& now) {
  const double unlike = Unlikeness(history, now);
  const std::vector<double>& latest = history.all.SortedNumbers();
  const std::vector<double>& values = now.SortedNumbers();
  if (latest.size() < 2 * kValuesForShape || values.size() < 2 * kValuesForShape) return unlike;
  const auto times_seen = [&](double value) {
    const auto [first, last] = std::equal_range(latest.begin(), latest.end(), value);
    return last - first;
  };
  const double expected =
      Ratio(std::count_if(latest.begin(), latest.end(), [&](double v) { return times_seen(v) == 1; }),
            latest.size());
  const double observed =
      Ratio(std::count_if(values.begin(), values.end(), [&](double v) { return times_seen(v) == 0; }),
            values.size());
  // Values that are new in every batch, such as invoice numbers, repeat only within one.
  const bool recur = !history.recent.empty() && history.recent.back().drift < kDriftOfSuspect;
  return recur ? std::max(unlike, observed - expected - kDriftOfSuspect) : unlike;
}

// A field that roams from batch to batch, as the weather does, may wander into another's range.
bool HasLeftItsWays(const Suspect& one) {
  const FieldCase& c = *one.field;
  if (!c.learned() || c.now.numbers() == 0 || c.all.numbers() == 0) return true;
  const std::optional<Forecast> level = c.Foresee(LevelOf);
  const auto comes_close = [&](const FieldSummary* past) { return past->drift >= kHalf * one.drift; };
  return (!comes_close(c.usual().back()) &&
          Ratio(std::ranges::count_if(c.usual(), comes_close), c.usual().size()) <= kSome) ||
         (level && level->Beyond(LevelOf(c.summary())) > level->high - level->low);
}

// How well each fits the other's history, if that is far better than it fits its own. Less is better.
std::optional<double> SwapDistance(const Suspect& one, const Suspect& other) {
  const FieldCase& a = *one.field;
  const FieldCase& b = *other.field;
  if (a.now.slots != b.now.slots) return std::nullopt;
  // Two parts of a date that are each the same throughout a batch may trade values by the calendar.
  if (a.now.Distinct() == 1 && b.now.Distinct() == 1 && a.now.numbers() != 0 && a.now.scalars() > 1)
    return std::nullopt;
  if (std::max(one.unlike_itself, other.unlike_itself) < kUnlikeItself) return std::nullopt;
  if (!HasLeftItsWays(one) || !HasLeftItsWays(other)) return std::nullopt;
  const double drift_there = Drift(b.history, a.now);
  const double drift_back = Drift(a.history, b.now);
  const double there = Unlikeness(b.history, a.now);
  const double back = Unlikeness(a.history, b.now);
  const bool plain = std::min(one.unlike_itself, other.unlike_itself) >= kUnlikeItself &&
                     there <= kQuarter * one.unlike_itself && back <= kQuarter * other.unlike_itself;
  const bool close = drift_there + kDriftGainedBySwap < one.drift &&
                     drift_back + kDriftGainedBySwap < other.drift &&
                     Strangeness(b.history, a.now) + Strangeness(a.history, b.now) < kFew;
  if (!plain && (!close || a.context.extent == Extent::kPiece)) return std::nullopt;
  return kQuarter * (drift_there + drift_back) + there + back;
}

Finding SwappedField(const FieldCase& c, const FieldCase& partner) {
  Finding finding = c.Found(Kind::kFieldsSwapped, Severity::kBreaking, 0);
  finding.related = {partner.path};
  finding.subject = partner.name();
  finding.detail.partner = partner.path;
  return Worded(std::move(finding),
                fmt::format("{} and {} have swapped: {} holds the values of {}", c.name(), partner.name(),
                            c.name(), partner.name()),
                "the values of " + c.name(), "the values of " + partner.name());
}

// Whether most values are new categories, or lie in decades that hardly any did. It takes no sorting.
bool LooksForeign(const FieldCase& c) {
  if (!c.all.many_values && !c.now.many_values)
    return ShareUnseen(c.all, c.now) > kHalf && c.now.Distinct() > 1;
  return !c.now.magnitudes.empty() && ShareInKnownDecades(c.all, c.now, kFew) < kHalf;
}

void DetectSwaps(const FeedCase& feed, std::vector<Finding>& found) {
  // A stream's pieces are many, so each must bring more. Its windows show the rest.
  const bool piece = feed.context.extent == Extent::kPiece;
  const bool worth_a_look = !piece || std::ranges::any_of(feed.fields, LooksForeign);
  std::vector<Suspect> suspects;
  for (const FieldCase& c : feed.fields) {
    if (c.now.scalars() == 0 || c.all.scalars() == 0) continue;
    const bool broken = std::any_of(found.begin(), found.end(), [&](const Finding& one) {
      return one.field == c.path && !IsAboutPresence(one) && one.kind != Kind::kFieldRenamed;
    });
    if (!broken && (!worth_a_look || c.now.scalars() < (piece ? kValuesForShape : kValuesForShare) ||
                    c.all.scalars() < (piece ? kValuesForFirmRule : kValuesForShape)))
      continue;
    const double drift = Drift(c.history, c.now);
    if (drift < kDriftOfSuspect && !broken) continue;
    if (suspects.size() < kMostSuspects) suspects.push_back({&c, Strangeness(c.history, c.now), drift});
  }
  std::vector<Finding> swaps;
  for (Suspect& one : suspects) {
    Suspect* partner = nullptr;
    double best = 1;
    for (Suspect& other : suspects) {
      const std::optional<double> distance =
          one.taken || other.taken || &other == &one ? std::nullopt : SwapDistance(one, other);
      if (distance && *distance < best) std::tie(best, partner) = std::pair(*distance, &other);
    }
    if (partner == nullptr) continue;
    one.taken = partner->taken = true;
    swaps.push_back(SwappedField(*one.field, *partner->field));
    swaps.push_back(SwappedField(*partner->field, *one.field));
  }
  for (const Finding& swap : swaps) {
    std::erase_if(found, [&](const Finding& one) {
      return one.field == swap.field && one.kind != Kind::kShapeChanged && one.kind != Kind::kFieldRenamed;
    });
  }
  found.insert(found.end(), swaps.begin(), swaps.end());
}

const FeedDetectorRegistration kSwapsDetector(FeedGroup::kFields, 10, DetectSwaps);

}  // namespace
}  // namespace weir::detect
