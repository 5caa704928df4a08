#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

// Says where the values of a renamed or nested field are now, and drops what the renames explain.
void RelateToRenames(const FeedCase& c, std::vector<Finding>& found) {
  const Memory& memory = c.memory;
  const profile::Profile& now = c.now;
  std::vector<Finding> renames;
  std::ranges::copy_if(found, std::back_inserter(renames),
                       [](const Finding& one) { return one.kind == Kind::kFieldRenamed; });
  std::erase_if(found, [&](const Finding& finding) {
    if (!IsAboutPresence(finding) || renames.empty()) return false;
    bool below = false;
    for (const auto& [path, history] : memory.fields) {
      if (path == *finding.field || !finding.field->Covers(path)) continue;
      below = true;
      if (std::none_of(renames.begin(), renames.end(),
                       [&](const Finding& one) { return one.field->Overlaps(path); }))
        return false;
    }
    return below;
  });
  for (Finding& finding : found) {
    for (const Finding& rename : renames) {
      if (rename.field->Covers(*finding.field))
        finding.to = profile::Rebase(*finding.field, *rename.field, *rename.to);
    }
    const auto history = memory.fields.find(*finding.field);
    if (finding.subject != "nesting" || history == memory.fields.end() || history->second.all.scalars() == 0)
      continue;
    double best = kNearlyAll;
    for (const auto& [path, field] : now.fields) {
      if (path == *finding.field || !finding.field->Covers(path) || field.scalars() == 0) continue;
      const double unlike = Unlikeness(history->second, field) + kSome * Drift(history->second, field);
      if (unlike < best) std::tie(best, finding.to) = std::pair(unlike, path);
    }
    if (finding.to) finding.message += "; its values are now at " + finding.to->str();
  }
}

const FeedDetectorRegistration kWhereaboutsDetector(FeedGroup::kFields, 80, RelateToRenames);

}  // namespace
}  // namespace weir::detect
