// In a feed that repeats its rows, a fault in the few new ones is lost among the rest. They are judged alone.

#include <algorithm>

#include "detect/detectors/registry.h"
#include "profile/profiler.h"

namespace weir::detect {
namespace {

// Nothing for a kind that new rows may show by their nature.
std::optional<Severity> SeverityAmongFresh(const Finding& finding, Arrives arrives) {
  if (finding.severity != Severity::kBreaking) return std::nullopt;
  switch (finding.kind) {
    case Kind::kUnitChanged:
    case Kind::kPlaceholder:
    case Kind::kPrecisionLost:
      return Severity::kBreaking;
    case Kind::kWentZero:
    case Kind::kWentEmpty:
      // A snapshot's changed rows may all be of one sort, where a day's are like any other day's.
      return BreakingIf(arrives == Arrives::kWindows);
    default:
      return std::nullopt;
  }
}

void JudgeFreshRows(const FeedCase& c, std::vector<Finding>& found) {
  const Knowledge& knowledge = c.memory.knowledge;
  if (c.rows == nullptr || c.context.extent != Extent::kBatch || knowledge.fresh.empty()) return;
  const std::optional<std::vector<size_t>> rows = knowledge.arrival.FreshRows(c.context.arrives, *c.rows);
  if (!rows || rows->size() < kValuesForShare) return;
  const profile::Profile fresh = profile::ProfileRows(c.now, *rows);
  for (const auto& [path, history] : knowledge.fresh) {
    const profile::FieldProfile* now = fresh.Find(path);
    if (now == nullptr || history.recent.size() < kBatchesToLearn || history.all.filled() < kValuesForRule ||
        !c.memory.fields.contains(path) || HasFindingOn(found, path, Severity::kBreaking))
      continue;
    for (Finding& finding : JudgeField(FieldCase(path, history, *now, c.context))) {
      const std::optional<Severity> severity = SeverityAmongFresh(finding, c.context.arrives);
      if (!severity || HasFindingOn(found, path, *severity)) continue;
      std::erase_if(found, [&](const Finding& one) {
        return one.field == path && IsAboutPresence(one) == IsAboutPresence(finding);
      });
      finding.severity = *severity;
      finding.line = 0;
      finding.detail.share = finding.detail.ShareOrAll() * Ratio(rows->size(), c.rows->size());
      finding.detail.threshold.reset();
      finding.detail.changed.reset();
      finding.message =
          fmt::format("{}, {}",
                      c.context.arrives == Arrives::kWindows ? "on the latest day"
                                                             : "in the rows that are new or changed",
                      finding.message);
      found.push_back(std::move(finding));
    }
  }
}

const FeedDetectorRegistration kFreshRowsDetector(FeedGroup::kFields, 20, JudgeFreshRows);

}  // namespace
}  // namespace weir::detect
