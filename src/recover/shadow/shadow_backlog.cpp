#include "recover/shadow/shadow_backlog.h"

#include <algorithm>

#include "base/hash.h"
#include "contain/impact.h"

namespace weir::recover {
namespace {

using control::Batch;
using detect::Finding;
using detect::Kind;

bool HasKey(const std::vector<std::string>& keys, const Finding& finding) {
  return std::find(keys.begin(), keys.end(), finding.Key()) != keys.end();
}

// On a field that was just repaired, even a warning of these kinds is the repair's doing.
bool PointsAtTheRepair(const Finding& finding) {
  constexpr Kind kKinds[] = {Kind::kTypeChanged,   Kind::kShapeChanged,  Kind::kFormatChanged,
                             Kind::kUnitChanged,   Kind::kWentEmpty,     Kind::kWentZero,
                             Kind::kStuck,         Kind::kFieldsSwapped, Kind::kPlaceholder,
                             Kind::kPrecisionLost, Kind::kTimeShifted};
  return finding.severity == detect::Severity::kWarning &&
         std::find(std::begin(kKinds), std::end(kKinds), finding.kind) != std::end(kKinds);
}

bool SharesAField(const Finding& a, const Finding& b) {
  for (const FieldPath& mine : a.Fields()) {
    for (const FieldPath& theirs : b.Fields()) {
      if (mine.Overlaps(theirs)) return true;
    }
  }
  return false;
}

}  // namespace

ShadowBacklog::ShadowBacklog(const view::Deps& deps, control::Incident incident, Candidate candidate,
                             Sequence pin)
    : deps_(deps),
      incident_(std::move(incident)),
      candidate_(std::move(candidate)),
      pin_(pin),
      holds_(deps.tables.incidents.Holds(incident_.id)),
      findings_(Plain(deps.tables.findings.Of(incident_))) {
  for (const Finding& finding : findings_) {
    const auto holds = [&](const control::Hold& hold) { return HasKey(hold.findings, finding); };
    if (holds_.empty() || std::any_of(holds_.begin(), holds_.end(), holds)) required_.push_back(finding);
  }
  for (const control::Incident& other : deps.tables.incidents.Open(incident_.feed)) {
    if (other.id == incident_.id) continue;
    for (const auto& stored : deps.tables.findings.Of(other))
      other_incidents_changes_.push_back(stored.finding.Key());
  }
  Sequence from = incident_.began;
  for (const Batch& resend : candidate_.resends) from = std::min(from, resend.from);
  for (const Batch& resend : deps.tables.batches.Resends(incident_.feed, Batch::Role::kResend)) {
    if (resend.from < from && from <= resend.through) from = resend.from;
  }
  for (Batch& batch :
       deps.tables.batches.After(incident_.feed, {from.value - 1}, pin_, INT64_MAX, candidate_.resends)) {
    if (batch.readable()) batches_.push_back(std::move(batch));
  }
}

detect::Scope ScopeOf(const std::vector<Finding>& findings) {
  detect::Scope scope;
  for (const Finding& finding : findings) {
    const std::vector<FieldPath> fields = finding.Fields();
    scope.whole_batch |= fields.empty();
    scope.fields.insert(scope.fields.end(), fields.begin(), fields.end());
    if (finding.to) scope.fields.push_back(*finding.to);
  }
  return scope;
}

detect::Scope ShadowBacklog::scope() const { return ScopeOf(findings_); }

bool ShadowBacklog::Repairs(const Batch& batch) const {
  return candidate_.repair && batch.feed == incident_.feed && batch.from >= incident_.began &&
         batch.from <= candidate_.through.value_or(control::kEndOfLog);
}

view::View ShadowBacklog::ViewOf(const Batch& batch) const {
  view::Chain chain = deps_.views.ChainFor(batch);
  if (Repairs(batch)) chain.push_back(*candidate_.repair);
  if (batch.role != Batch::Role::kOffered) return deps_.views.Get(batch, chain);
  // Nothing has counted a resend's records yet.
  view::View view = deps_.views.Get(batch, chain);
  if (!view.rewritten) {
    const std::unique_ptr<record::Reader> reader = view.Read();
    view.records = 0;
    for (record::Record record; reader->Next(record);) view.records += record.readable() ? 1 : 0;
  }
  return view;
}

bool ShadowBacklog::StandsInTheWay(const Finding& finding, const Batch& batch) const {
  const auto same = [&](const Finding& own) { return own.Key() == finding.Key(); };
  if (std::any_of(required_.begin(), required_.end(), same)) return true;
  // No other incident has seen a resend, so all that is wrong with it counts here.
  if (batch.role == Batch::Role::kOffered &&
      contain::TriageOf(deps_, incident_.feed).HoldsAnyReader(finding)) {
    return !HasKey(other_incidents_changes_, finding) || finding.Fields().empty();
  }
  if (HasKey(other_incidents_changes_, finding)) return false;
  if (finding.severity != detect::Severity::kBreaking && !(candidate_.repair && PointsAtTheRepair(finding)))
    return false;
  return std::any_of(required_.begin(), required_.end(), [&](const Finding& own) {
    return own.Fields().empty() ? contain::TriageOf(deps_, incident_.feed).HoldsAnyReader(finding)
                                : SharesAField(own, finding);
  });
}

ShadowBacklog::Judgement ShadowBacklog::Judge(detect::Baseline& baseline,
                                              const std::vector<FieldPath>& gone) const {
  baseline.Dismiss(findings_);
  std::vector<FieldPath> forgotten = gone;
  for (const Finding& finding : findings_) {
    if (finding.kind == Kind::kFieldAdded) forgotten.push_back(*finding.field);
  }
  baseline.Forget(forgotten);

  Judgement judgement;
  std::vector<std::string> keys;
  for (const Batch& batch : batches_) {
    const view::View view = ViewOf(batch);
    const detect::Scope judged =
        batch.role == Batch::Role::kOffered ? detect::Scope{.whole_batch = true} : scope();
    if (!judged.whole_batch && judged.fields.empty()) continue;
    detect::Inspection inspection =
        baseline.Reinspect(view::RefOf(batch, view), baseline.Measure(*view.Read()), judged);
    inspection.findings.insert(inspection.findings.end(), inspection.ongoing.begin(),
                               inspection.ongoing.end());
    for (Finding& finding : inspection.findings) {
      if (finding.ended && !HasKey(other_incidents_changes_, finding)) judgement.ends.push_back(finding);
      if (finding.ended || HasKey(keys, finding)) continue;
      const auto same = [&](const Finding& own) { return own.Key() == finding.Key(); };
      if (StandsInTheWay(finding, batch)) {
        keys.push_back(finding.Key());
        judgement.wrong.push_back(std::move(finding));
      } else if (std::any_of(findings_.begin(), findings_.end(), same)) {
        keys.push_back(finding.Key());
        judgement.unrepaired.push_back(finding.Key());
      }
    }
  }
  return judgement;
}

}  // namespace weir::recover
