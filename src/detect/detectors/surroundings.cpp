// The part of a JSON document that lies outside its records: other lists, totals, a version.

#include <algorithm>

#include "base/text.h"
#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

constexpr size_t kMostChangesTold = 3;

// Its values may be anything, and are not shown.
std::vector<std::string> ChangesAround(const FeedCase& c, const profile::Profile& now) {
  const FieldHistories& known = c.memory.knowledge.surroundings;
  std::vector<Finding> found = FindRenames(known, {}, now, {});
  std::vector<std::string> changes;
  changes.reserve(found.size());
  for (const Finding& rename : found) changes.push_back(rename.message);
  for (const auto& [path, history] : known) {
    if (HasFindingOn(found, path)) continue;
    const profile::FieldProfile field = now.Of(path);
    for (Finding& finding : JudgeField(FieldCase(path, history, field, c.context))) {
      const bool structural = finding.kind == Kind::kFieldRemoved || finding.kind == Kind::kTypeChanged ||
                              finding.subject == "nesting";
      const bool in_list =
          path.repeats() && (finding.kind == Kind::kUnitChanged || finding.kind == Kind::kPlaceholder ||
                             finding.detail.format == FormatChange::kTime ||
                             (finding.kind == Kind::kWentEmpty && history.all.missing() == 0));
      if (finding.severity != Severity::kBreaking || !(structural || in_list)) continue;
      changes.push_back(fmt::format("{}: {}", path.str(), ReplaceAll(Name(finding.kind), "_", " ")));
      found.push_back(std::move(finding));
    }
  }
  return changes;
}

void DetectSurroundings(const FeedCase& c, std::vector<Finding>& found) {
  if (c.surroundings == nullptr || c.surroundings->records != 1 || c.context.extent != Extent::kBatch ||
      std::ranges::count(found, Kind::kLayoutChanged, &Finding::kind) != 0)
    return;
  std::vector<std::string> changes = ChangesAround(c, *c.surroundings);
  if (changes.empty()) return;
  const std::string observed = Count(std::ssize(changes), "change");
  if (changes.size() > kMostChangesTold) {
    changes[kMostChangesTold] = fmt::format("and {} more", changes.size() - kMostChangesTold);
    changes.resize(kMostChangesTold + 1);
  }
  found.push_back(Worded({.kind = Kind::kLayoutChanged,
                          .severity = Severity::kWarning,
                          .subject = std::string(kSurroundings),
                          .detail = {.breaks_loaders = true}},
                         fmt::format("the document changed outside its records in {}: {}",
                                     c.now.layout.wrapper, Join(changes, "; ")),
                         "the rest of the document as before", observed));
}

const FeedDetectorRegistration kSurroundingsDetector(FeedGroup::kWhole, 30, DetectSurroundings);

}  // namespace
}  // namespace weir::detect
