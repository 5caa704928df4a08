// A change stream is judged by its rows. What it says about each change differs from one to the next, and one
// statement can update any rows to anything.

#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

void WeighChangeStream(const FeedCase& c, std::vector<Finding>& found) {
  if (c.context.arrives != Arrives::kChanges) return;
  std::erase_if(found, [&](const Finding& one) { return IsNoNews(c.memory.knowledge, one); });
  for (Finding& finding : found) {
    const FieldCase* field = c.Find(*finding.field);
    if (field == nullptr) continue;
    const bool by_update = finding.kind == Kind::kStuck || finding.subject == "respelt" ||
                           (finding.kind == Kind::kWentZero && field->all.zeros.count != 0) ||
                           (IsAboutEmptiness(finding) && field->all.missing() != 0);
    if (by_update) finding.severity = std::min(finding.severity, Severity::kWarning);
  }
}

const FeedDetectorRegistration kChangeStreamDetector(FeedGroup::kFields, 75, WeighChangeStream);

}  // namespace

bool IsNoNews(const Knowledge& knowledge, const Finding& finding) {
  return finding.field && knowledge.IsBookkeeping(*finding.field) && finding.kind != Kind::kFieldRenamed &&
         finding.kind != Kind::kTypeChanged && finding.kind != Kind::kFieldAdded &&
         finding.detail.expected_unit.empty();
}

}  // namespace weir::detect
