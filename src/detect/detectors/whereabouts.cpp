#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

std::vector<Finding> RenamesAmong(const std::vector<Finding>& found) {
  std::vector<Finding> renames;
  std::ranges::copy_if(found, std::back_inserter(renames),
                       [](const Finding& one) { return one.kind == Kind::kFieldRenamed; });
  return renames;
}

// Says where the values of a renamed or nested field are now.
void RelateToRenames(const FeedCase& c, std::vector<Finding>& found) {
  const Memory& memory = c.memory;
  const profile::Profile& now = c.now;
  const std::vector<Finding> renames = RenamesAmong(found);
  DropObjectsLeftBehind(memory.fields, found);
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

void DropObjectsLeftBehind(const FieldHistories& known, std::vector<Finding>& found) {
  const std::vector<Finding> renames = RenamesAmong(found);
  if (renames.empty()) return;
  std::erase_if(found, [&](const Finding& finding) {
    if (!finding.field || !IsAboutPresence(finding)) return false;
    bool below = false;
    for (const auto& [path, history] : known) {
      if (path == *finding.field || !finding.field->Covers(path)) continue;
      below = true;
      if (std::ranges::none_of(renames, [&](const Finding& one) { return one.field->Overlaps(path); }))
        return false;
    }
    return below;
  });
}

}  // namespace weir::detect
