#include <algorithm>
#include <cmath>

#include "detect/detectors/detectors.h"

namespace weir::detect {

std::optional<Severity> Context::SeverityOf(double evidence) const {
  return evidence < ToWarn() ? std::nullopt : std::optional(BreakingIf(evidence >= ToHold()));
}

Role FieldCase::role() const {
  if (!role_) role_ = RoleOf(path, history);
  return *role_;
}

const FieldSummary& FieldCase::summary() const {
  if (!summary_) summary_ = Summarize(now);
  return *summary_;
}

const std::vector<const FieldSummary*>& FieldCase::usual() const {
  if (!usual_) {
    usual_ = UsualOnes(history.recent);
    std::erase_if(*usual_, [](const FieldSummary* one) { return one->slots == 0; });
  }
  return *usual_;
}

double FieldCase::Witnesses() const {
  return static_cast<double>(now.many_values
                                 ? now.scalars()
                                 : std::min<uint64_t>(now.scalars(), kWitnessesOfValue * now.values.size()));
}

Finding FieldCase::Found(Kind kind, Severity severity, uint64_t line, double share) const {
  return {.kind = kind, .severity = severity, .field = path, .line = line, .detail = {.share = share}};
}

bool ComesInEveryBatch(const FieldCase& c, uint64_t (FieldSummary::*count)() const) {
  if (c.context.extent != Extent::kBatch || c.usual().size() < kBatchesInWeek) return false;
  if (Ratio(c.now.slots, c.usual().back()->slots) < kMost) return false;
  double steps = 0;
  double total = 0;
  for (size_t i = 0; i < c.usual().size(); ++i) {
    const auto now = static_cast<double>((c.usual()[i]->*count)());
    if (now == 0) return false;
    total += now;
    if (i != 0) steps += std::pow(now - static_cast<double>((c.usual()[i - 1]->*count)()), 2) / 2;
  }
  // In a snapshot the same rows come again, so a steady count is no news. Many that lose a value at once are.
  if (c.context.arrives == Arrives::kSnapshots && steps != 0)
    return (c.usual().back()->*count)() >= kFewValues && Ratio(steps, total) < 1;
  // A count that came by chance would vary as much as its mean.
  return steps <= kVarianceOfSteadyCount * total;
}

bool FallsBack(const FieldCase& c, Rate (*blank)(const FieldSummary&)) {
  const std::vector<const FieldSummary*>& past = c.usual();
  const auto alive = [&](const FieldSummary* one) { return blank(*one).share() < kHalf; };
  const auto first = std::find_if(past.begin(), past.end(), alive);
  return c.context.extent == Extent::kBatch && c.now.slots >= kValuesForShape && first != past.end() &&
         std::all_of(first, past.end(), alive);
}

bool IsAboutEmptiness(const Finding& finding) {
  return finding.kind == Kind::kWentEmpty || finding.kind == Kind::kStale ||
         finding.kind == Kind::kNullRateChanged;
}

bool IsAboutPresence(const Finding& finding) {
  return finding.kind == Kind::kFieldRemoved || finding.kind == Kind::kWentEmpty ||
         finding.kind == Kind::kStale || finding.kind == Kind::kNullRateChanged ||
         (finding.kind == Kind::kShapeChanged && finding.subject == "absent");
}

}  // namespace weir::detect
