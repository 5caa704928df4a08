// Fields whose values are as ever, and no longer belong to their rows: a dependency or a sum has broken.

#include <algorithm>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

bool HasBroken(const Dependency& one, const Dependency::Showing& now) {
  return now.strength < kHalf * one.strength && !now.rewritten;
}

// The share of the field's ties, other than those to its `partners`, that the batch breaks.
Rate TiesBroken(const FeedCase& c, const FieldPath& path, const std::vector<FieldPath>& partners) {
  Rate broken;
  for (const Dependency& one : c.memory.knowledge.dependencies) {
    const auto is_partner = [&](const FieldPath& other) { return other != path && one.Involves(other); };
    if (!one.Involves(path) || std::ranges::any_of(partners, is_partner)) continue;
    if (const auto now = one.Measure(*c.rows, c.memory.fields))
      broken = {broken.hits + (HasBroken(one, *now) ? 1 : 0), broken.total + 1};
  }
  return broken;
}

// The fields that have left the others. Several, if the batch does not tell which.
std::vector<FieldPath> Leavers(const FeedCase& c, const std::vector<FieldPath>& fields) {
  std::vector<double> blames;
  for (const FieldPath& path : fields) {
    const Rate broken = TiesBroken(c, path, fields);
    const FieldCase* field = c.Find(path);
    // Values that fit their history less than they should tell on a field too.
    blames.push_back((broken.hits + kHalf) / (broken.total + 1) +
                     (field != nullptr ? Unlikeness(field->history, field->now) : 0));
  }
  std::vector<FieldPath> leavers;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (blames[i] > std::ranges::max(blames) - kSome) leavers.push_back(fields[i]);
  }
  return leavers;
}

void Blame(const FeedCase& c, const std::vector<FieldPath>& fields, Severity severity,
           const std::string& rule, Rate agreeing, std::vector<Finding>& found) {
  const std::vector<FieldPath> leavers = Leavers(c, fields);
  for (const FieldPath& path : leavers) {
    std::erase_if(found, [&](const Finding& one) { return one.field == path && !IsAboutPresence(one); });
    found.push_back(Worded({.kind = Kind::kRuleViolated,
                            .severity = severity,
                            .field = path,
                            .subject = "learned",
                            .detail = {.share = 1 - agreeing.share()}},
                           fmt::format("{} {} its rows: {}, and now does in {} of those sampled", path.str(),
                                       leavers.size() == 1 ? "no longer fits" : "may no longer fit", rule,
                                       AsPercent(agreeing.share())),
                           rule, "so in " + AsPercent(agreeing.share())));
  }
}

void DetectBrokenTies(const FeedCase& c, std::vector<Finding>& found) {
  if (c.rows == nullptr || c.rows->size() < kValuesForShare) return;
  const auto explained = [&](const FieldPath& path) {
    return std::ranges::any_of(found, [&](const Finding& one) {
      const bool vague = one.kind == Kind::kCardinalityChanged || one.kind == Kind::kDistributionChanged ||
                         IsAboutPresence(one);
      return one.field == path &&
             (one.severity == Severity::kBreaking || (!vague && one.severity == Severity::kWarning));
    });
  };
  struct Break {
    const Dependency* dependency;
    Dependency::Showing now;
    double evidence;
  };
  std::vector<Break> breaks;
  for (const Dependency& one : c.memory.knowledge.dependencies) {
    if (!one.firm() || explained(one.field) || explained(*one.by)) continue;
    const std::optional<Dependency::Showing> now = one.Measure(*c.rows, c.memory.fields);
    if (!now || !HasBroken(one, *now)) continue;
    const double evidence =
        now->agreeing.total * Divergence(now->agreeing.share(), std::min<double>(one.strength, kAllButTrace));
    // Half of the rows may follow a new rule. None of them following any is a fault.
    const bool at_chance = now->strength < kWeakDependency && now->agreeing.share() < kHalf;
    breaks.push_back({&one, *now, at_chance ? evidence : std::min(evidence, c.context.ToWarn())});
  }
  std::ranges::stable_sort(breaks, std::greater(), &Break::evidence);
  for (const auto& [one, now, evidence] : breaks) {
    const std::optional<Severity> severity = c.context.SeverityOf(evidence);
    if (!severity || explained(one->field) || explained(*one->by)) continue;
    Blame(c, {one->field, *one->by}, *severity,
          fmt::format("{} has followed from {}", one->field.str(), one->by->str()), now.agreeing, found);
  }
  for (const Identity& one : c.memory.knowledge.identities) {
    if (one.batches < kBatchesToConfirm || std::ranges::any_of(one.Fields(), explained)) continue;
    const Rate agreeing = one.Agreeing(*c.rows);
    const std::optional<Severity> severity =
        c.context.SeverityOf(agreeing.total * Divergence(agreeing.share(), kAllButTrace));
    if (!severity || agreeing.share() > kHalf || agreeing.total < kValuesForShare) continue;
    // A constant, such as a rate of tax or exchange, is the world's to change.
    const bool lawful = one.right || one.constant == 1;
    Blame(c, one.Fields(), lawful && agreeing.share() < kWeakDependency ? *severity : Severity::kWarning,
          fmt::format("{} has equalled {}", one.field.str(), one.Sql()), agreeing, found);
  }
}

const FeedDetectorRegistration kBrokenTiesDetector(FeedGroup::kFields, 40, DetectBrokenTies);

}  // namespace
}  // namespace weir::detect
