// A change stream is judged by its rows. What it says about each change differs from one to the next, and one
// statement can update any rows to anything.

#include <algorithm>

#include "detect/detectors/registry.h"

namespace weir::detect {
namespace {

bool MayHaveUpdates(const FeedCase& c) {
  const std::optional<ChangeEnvelope>& envelope = c.memory.knowledge.envelope;
  const FieldCase* operation = envelope ? c.Find(envelope->operation) : nullptr;
  return operation == nullptr || operation->now.values.empty() ||
         !std::ranges::all_of(operation->now.values,
                              [](const auto& value) { return IsInsertion(value.text); });
}

// A WHERE clause may pick the largest rows, or every seventh.
bool MayBeASelection(const Finding& finding, const FieldCase& field) {
  const bool by_statistics = finding.kind == Kind::kUnitChanged || finding.kind == Kind::kPrecisionLost;
  // The newest rows of a stream may not have been learned yet, and ids grow.
  const bool is_id = field.role() == Role::kId || IsNamedAsLabel(field.path);
  return by_statistics && field.now.numbers() > 0 && field.now.lowest.number >= field.all.lowest.number &&
         (is_id || field.now.highest.number <= field.all.highest.number);
}

// A column that is renamed in the new row is renamed in the old one too, whenever that next comes.
void JoinRenamesOfOldRow(const FeedCase& c, const ChangeEnvelope& envelope, std::vector<Finding>& found) {
  std::vector<FieldPath> joined;
  for (Finding& finding : found) {
    if (finding.kind != Kind::kFieldRenamed || !envelope.InOldRow(*finding.to)) continue;
    if (const auto old = envelope.InOldRow(*finding.field))
      joined.push_back(finding.related.emplace_back(*old));
  }
  for (const TrackedChange& change : c.changes) {
    if (change.first.kind == Kind::kFieldRenamed)
      std::ranges::copy(change.first.related, std::back_inserter(joined));
  }
  std::erase_if(found, [&](const Finding& one) {
    return one.kind == Kind::kFieldRenamed && std::ranges::count(joined, *one.field) != 0;
  });
}

void WeighChangeStream(const FeedCase& c, std::vector<Finding>& found) {
  if (c.context.arrives != Arrives::kChanges) return;
  std::erase_if(found, [&](const Finding& one) { return IsNoNews(c.memory.knowledge, one); });
  if (c.memory.knowledge.envelope) JoinRenamesOfOldRow(c, *c.memory.knowledge.envelope, found);
  for (Finding& finding : found) {
    const FieldCase* field = c.Find(*finding.field);
    if (field == nullptr) continue;
    const bool by_update = finding.kind == Kind::kStuck || finding.subject == "respelt" ||
                           (finding.kind == Kind::kWentZero && field->all.zeros.count != 0) ||
                           (IsAboutEmptiness(finding) && field->all.missing() != 0) ||
                           (MayBeASelection(finding, *field) && MayHaveUpdates(c));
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
