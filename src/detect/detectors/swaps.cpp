#include <algorithm>

#include "detect/detectors/detectors.h"

namespace weir::detect {
namespace {

constexpr double kUnlikeItself = 0.3;
constexpr size_t kMostSuspects = 200;

struct Suspect {
  const FieldCase* field = nullptr;
  double unlike_itself = 0;
  bool taken = false;
};

Finding SwappedField(const FieldCase& c, const FieldCase& partner) {
  Finding finding = c.Found(Kind::kFieldsSwapped, Severity::kBreaking, 0);
  finding.related = {partner.path};
  finding.subject = partner.name();
  finding.detail.Set("partner", partner.name());
  return Worded(std::move(finding),
                fmt::format("{} and {} have swapped: {} holds the values of {}", c.name(), partner.name(),
                            c.name(), partner.name()),
                "the values of " + c.name(), "the values of " + partner.name());
}

}  // namespace

std::vector<Finding> DetectSwaps(const std::vector<FieldCase>& cases, const std::vector<Finding>& found) {
  std::vector<Suspect> suspects;
  for (const FieldCase& c : cases) {
    if (c.now.scalars() == 0 || c.all.scalars() == 0) continue;
    const bool broken = std::any_of(found.begin(), found.end(), [&](const Finding& one) {
      return one.field == c.path && !IsAboutPresence(one);
    });
    if (!broken && (c.context.extent == Extent::kPiece || c.now.scalars() < 10 || c.all.scalars() < 20))
      continue;
    if (!broken && Drift(c.history, c.now) < kUnlikeItself) continue;
    const double unlike = Unlikeness(c.history, c.now);
    if (unlike >= kUnlikeItself && suspects.size() < kMostSuspects) suspects.push_back({&c, unlike});
  }
  std::vector<Finding> swaps;
  for (Suspect& one : suspects) {
    Suspect* partner = nullptr;
    double best = 1;
    for (Suspect& other : suspects) {
      if (one.taken || other.taken || &other == &one) continue;
      // Two parts of a date that are each the same throughout a batch may trade values by the calendar.
      if (one.field->now.Distinct() == 1 && other.field->now.Distinct() == 1 &&
          one.field->now.numbers() != 0 && one.field->now.scalars() > 1)
        continue;
      const double there = Unlikeness(other.field->history, one.field->now);
      const double back = Unlikeness(one.field->history, other.field->now);
      if (there * 4 > one.unlike_itself || back * 4 > other.unlike_itself) continue;
      const double distance =
          (Drift(other.field->history, one.field->now) + Drift(one.field->history, other.field->now)) / 4 +
          there + back;
      if (distance < best) std::tie(best, partner) = std::pair(distance, &other);
    }
    if (partner == nullptr) continue;
    one.taken = partner->taken = true;
    swaps.push_back(SwappedField(*one.field, *partner->field));
    swaps.push_back(SwappedField(*partner->field, *one.field));
  }
  return swaps;
}

}  // namespace weir::detect
