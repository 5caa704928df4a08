#include "detect/detectors/registry.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"

namespace weir::detect {
namespace {

// By rank. They are written only before main.
std::map<int, FieldDetector>& DetectorsOf(FieldGroup group) {
  static std::array<std::map<int, FieldDetector>, static_cast<size_t>(FieldGroup::kStatistics) + 1> groups;
  return groups[static_cast<size_t>(group)];
}

std::map<int, BatchDetector>& DetectorsOf(BatchGroup group) {
  static std::array<std::map<int, BatchDetector>, static_cast<size_t>(BatchGroup::kRecords) + 1> groups;
  return groups[static_cast<size_t>(group)];
}

std::map<int, FeedDetector>& DetectorsOf(FeedGroup group) {
  static std::array<std::map<int, FeedDetector>, static_cast<size_t>(FeedGroup::kWhole) + 1> groups;
  return groups[static_cast<size_t>(group)];
}

MaybeFinding BestFinding(const FieldCase& c, FieldGroup group) {
  MaybeFinding best;
  for (const auto& [rank, detect] : DetectorsOf(group)) {
    MaybeFinding found = detect(c);
    if (found && found->severity == Severity::kBreaking) return found;
    if (found && (!best || found->severity > best->severity)) best = std::move(found);
  }
  return best;
}

MaybeFinding FirstFinding(const BatchCase& c, BatchGroup group) {
  for (const auto& [rank, detect] : DetectorsOf(group)) {
    if (MaybeFinding found = detect(c)) return found;
  }
  return std::nullopt;
}

}  // namespace

FieldDetectorRegistration::FieldDetectorRegistration(FieldGroup group, int rank, FieldDetector detect) {
  const bool rank_is_free = DetectorsOf(group).emplace(rank, detect).second;
  WEIR_CHECK(rank_is_free);
}

BatchDetectorRegistration::BatchDetectorRegistration(BatchGroup group, int rank, BatchDetector detect) {
  const bool rank_is_free = DetectorsOf(group).emplace(rank, detect).second;
  WEIR_CHECK(rank_is_free);
}

FeedDetectorRegistration::FeedDetectorRegistration(FeedGroup group, int rank, FeedDetector detect) {
  const bool rank_is_free = DetectorsOf(group).emplace(rank, detect).second;
  WEIR_CHECK(rank_is_free);
}

const FieldCase* FeedCase::Find(const FieldPath& path) const {
  const auto at = std::partition_point(fields.begin(), fields.end(),
                                       [&](const FieldCase& one) { return one.path < path; });
  return at != fields.end() && at->path == path ? &*at : nullptr;
}

void JudgeFeed(FeedGroup group, const FeedCase& c, std::vector<Finding>& found) {
  for (const auto& [rank, detect] : DetectorsOf(group)) detect(c, found);
}

std::vector<Finding> JudgeField(const FieldCase& c) {
  std::vector<Finding> found;
  if (c.now.slots == 0 || c.all.present() == 0) return found;
  MaybeFinding values;
  if (c.now.filled() != 0 && c.all.filled() != 0) {
    values = BestFinding(c, FieldGroup::kValues);
    if (!values && c.learned()) values = BestFinding(c, FieldGroup::kStatistics);
  }
  MaybeFinding presence = BestFinding(c, FieldGroup::kPresence);
  // Empties that became zeros or placeholders are one change.
  if (presence && values && presence->kind == Kind::kNullRateChanged &&
      (values->kind == Kind::kWentZero || values->detail.were_empty.value_or(false)))
    presence.reset();
  if (presence) found.push_back(std::move(*presence));
  if (values) found.push_back(std::move(*values));
  for (Finding& finding : found) {
    if (finding.line == 0 && c.context.extent == Extent::kWindow)
      finding.line = EstimateStart(c, finding.kind);
  }
  return found;
}

bool HasFindingOn(const std::vector<Finding>& found, const FieldPath& path, Severity least) {
  return std::ranges::any_of(found, [&](const Finding& one) {
    return one.field && one.field->Covers(path) && one.severity >= least;
  });
}

std::vector<Finding> JudgeBatch(const BatchCase& c) {
  std::vector<Finding> found;
  for (const BatchGroup group : {BatchGroup::kRows, BatchGroup::kRecords}) {
    if (MaybeFinding finding = FirstFinding(c, group)) found.push_back(std::move(*finding));
  }
  return found;
}

}  // namespace weir::detect
