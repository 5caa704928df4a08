#include "view/changes.h"

#include <algorithm>

namespace weir::view {
namespace {

// The incident as it was when this repair was approved, since it may have reopened for other findings.
std::optional<control::Incident> EpisodeOf(control::Tables& tables, const control::ApprovedRepair& approved) {
  std::optional<control::Incident> latest;
  for (control::Incident incident = tables.incidents.Get(approved.incident); incident.episode > 0;
       --incident.episode) {
    const auto passed = [&](const control::ShadowRun& run) {
      return run.result.passed && run.result.sha256 == approved.sha256;
    };
    if (std::ranges::none_of(tables.evidence.ShadowRuns(incident), passed)) continue;
    const auto began_there = [&](const control::StoredFinding& stored) {
      return stored.finding.sequence == approved.from;
    };
    if (std::ranges::any_of(tables.findings.Of(incident), began_there)) return incident;
    if (!latest) latest = incident;
  }
  return latest;
}

}  // namespace

repair::Change Changes::Of(const control::ApprovedRepair& approved) {
  const std::pair key(approved.id, approved.sha256);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = approved_.find(key); found != approved_.end()) return found->second;
  }
  const std::optional<control::Incident> incident = EpisodeOf(tables_, approved);
  const repair::Change change = incident ? Of(*incident) : repair::Change();
  const std::scoped_lock lock(mutex_);
  return approved_[key] = change;
}

repair::Change Changes::Of(const control::Incident& incident) {
  using detect::Kind;
  const std::vector<detect::Finding> findings = Plain(tables_.findings.Of(incident));
  repair::Change change{.whole_batch = findings.empty()};
  Sequence first = control::kEndOfLog;
  Sequence last;
  std::vector<FieldPath> altered;
  for (const detect::Finding& finding : findings) {
    first = std::min(first, finding.sequence);
    last = std::max(last, finding.sequence);
    if (finding.to) change.arrived.push_back(*finding.to);
    change.whole_batch |= finding.Fields().empty();
    for (const FieldPath& field : finding.Fields()) {
      change.fields.push_back(field);
      (finding.kind == Kind::kFieldRenamed ? change.renamed : altered).push_back(field);
    }
  }
  std::erase_if(change.renamed, [&](const FieldPath& field) { return OverlapsAny(altered, field); });
  for (const control::StoredFinding& added :
       tables_.findings.OfKind(incident.feed, Kind::kFieldAdded, first)) {
    if (added.finding.sequence <= last && added.finding.field) change.arrived.push_back(*added.finding.field);
  }
  return change;
}

std::vector<detect::Finding> RepairedFindings(control::Tables& tables,
                                              const control::ApprovedRepair& approved) {
  const std::optional<control::Incident> incident = EpisodeOf(tables, approved);
  return incident ? Plain(tables.findings.Of(*incident)) : std::vector<detect::Finding>();
}

}  // namespace weir::view
