#include "contain/containment.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "contain/apply.h"
#include "contain/impact.h"
#include "contain/snoozing.h"

namespace weir::contain {
namespace {

using control::EventType;
using control::Incident;
using control::Resolution;
using control::StoredFinding;
using detect::Finding;

constexpr auto kRelapseWindow = std::chrono::days(7);

// One that is part of no incident.
int64_t StoreFinding(const Clock& clock, control::Tables& tables, const std::string& feed,
                     const Finding& finding) {
  return tables.findings.Add(
      {.feed = feed, .finding = finding, .at = clock.Now(), .last_seen = finding.sequence});
}

// The incident whose present episode the finding is part of.
std::optional<Incident> IncidentOf(control::Tables& tables, const std::optional<StoredFinding>& stored) {
  if (!stored || !stored->incident) return {};
  const Incident incident = tables.incidents.Get(stored->incident);
  return incident.episode == stored->episode || !IsOpen(incident.state) ? std::optional(incident)
                                                                        : std::nullopt;
}

// A repair stands for as long as it is needed, so its change can come back at any time. What was
// accepted as normal cannot come back at all.
bool IsRelapse(const Incident& settled, const Finding& before, const Finding& now, Time time) {
  if (settled.resolution == Resolution::kAccepted || before.to != now.to) return false;
  return settled.resolution == Resolution::kRepair || !settled.resolved_at ||
         time - *settled.resolved_at <= kRelapseWindow;
}

// Sorts one inspection's findings into those that are only recorded, those that continue an open
// incident, and those that need one.
class Containment {
 public:
  Containment(const Deps& deps, const std::string& feed, Sequence place)
      : deps_(deps), feed_(feed), place_(place) {}

  void Begins(Finding finding) {
    if (!finding.sequence) finding.sequence = place_;
    const std::optional<StoredFinding> earlier = deps_.tables.findings.Latest(feed_, finding.Key());
    std::optional<Incident> incident = IncidentOf(deps_.tables, earlier);
    if (incident && IsOpen(incident->state)) {
      Continue(*incident, *earlier);
    } else if (const Response response = TriageOf(deps_, feed_).ResponseTo(finding);
               response != Response::kRecord && snoozes_.Covering(finding) != nullptr) {
      Hide(finding, response);
    } else if (response == Response::kIncident) {
      NeedsIncident(finding, earlier, incident);
    } else {
      const int64_t id = StoreFinding(deps_.clock, deps_.tables, feed_, finding);
      if (response == Response::kWarn) Tell(EventType::kWarning, finding, id);
    }
    recorded_.push_back(std::move(finding));
  }

  void GoesOn(Finding finding) {
    const std::optional<StoredFinding> earlier = deps_.tables.findings.Latest(feed_, finding.Key());
    std::optional<Incident> incident = IncidentOf(deps_.tables, earlier);
    if (incident && IsOpen(incident->state)) return Continue(*incident, *earlier);
    const bool holds = TriageOf(deps_, feed_).HoldsAnyReader(finding);
    const control::Snooze* snooze = holds ? snoozes_.Covering(finding) : nullptr;
    if (!holds || (snooze != nullptr && earlier && earlier->snooze == snooze->id)) {
      if (earlier) deps_.tables.findings.SeenAgain(earlier->id, place_);
      return;
    }
    // Its snooze is over, or it harmed nobody when it was last settled and a product now uses its field.
    if (snooze != nullptr) {
      Hide(finding, Response::kIncident);
    } else {
      if (earlier && earlier->snooze != 0) {
        ReachBack(finding);
      } else {
        finding.sequence = place_;
      }
      NeedsIncident(finding, earlier, incident);
    }
    recorded_.push_back(std::move(finding));
  }

  void Ends(const Finding& end) {
    const std::optional<StoredFinding> earlier = deps_.tables.findings.Latest(feed_, end.Key());
    if (!earlier) return;  // Only a shadow run saw it begin.
    StoreFinding(deps_.clock, deps_.tables, feed_, end);
    recorded_.push_back(end);
    deps_.tables.findings.SetOver(*earlier);
    if (!earlier->incident && earlier->finding.severity == detect::Severity::kWarning)
      Tell(EventType::kWarningEnded, end, earlier->id);
    if (const auto incident = IncidentOf(deps_.tables, earlier); incident && IsOpen(incident->state))
      ending_.push_back(incident->id);
  }

  std::vector<Finding> Finish(const std::string& actor) {
    for (const IncidentId id : ending_) Apply(deps_, id, incident::EndFinding());
    if (relapsed_) {
      Apply(deps_, relapsed_->id, incident::Reopen{breaking_, "The change is back: ", last_seen_}, actor);
    } else if (!breaking_.empty()) {
      ApplyToNew(deps_, feed_, incident::Open{breaking_, place_}, actor);
    }
    return std::move(recorded_);
  }

 private:
  // What got out while it was snoozed is part of the incident, as far as the log still has it.
  void ReachBack(Finding& finding) {
    last_seen_ = place_;
    const Sequence expired = deps_.tables.batches.LastExpired(feed_);
    if (finding.sequence > expired) return;
    const std::vector<control::Batch> kept = deps_.tables.batches.After(feed_, expired, place_, 1);
    finding.sequence = kept.empty() ? place_ : kept.front().from;
    finding.line = 0;
  }

  void Hide(Finding& finding, Response response) {
    finding.severity = detect::Severity::kInfo;
    deps_.tables.findings.Add({.feed = feed_,
                               .finding = finding,
                               .at = deps_.clock.Now(),
                               .last_seen = place_,
                               .snooze = snoozes_.Covering(finding)->id,
                               .snoozed_severity = response == Response::kIncident
                                                       ? detect::Severity::kBreaking
                                                       : detect::Severity::kWarning});
  }

  void Tell(EventType type, const Finding& finding, int64_t id) {
    deps_.tables.Record({.feed = feed_,
                         .type = type,
                         .message = finding.message,
                         .detail = control::details::Warning{finding.Key(), finding, id}});
  }

  void NeedsIncident(const Finding& finding, const std::optional<StoredFinding>& earlier,
                     const std::optional<Incident>& settled) {
    if (!relapsed_ && settled && IsRelapse(*settled, earlier->finding, finding, deps_.clock.Now()))
      relapsed_ = settled;
    breaking_.push_back(finding);
  }

  void Continue(const Incident& incident, const StoredFinding& stored) {
    deps_.tables.findings.SeenAgain(stored.id, place_);
    if (incident.change_ended || incident.last_seen < place_)
      Apply(deps_, incident.id, incident::SeeAgain{place_});
  }

  const Deps& deps_;
  const std::string& feed_;
  Sequence place_;
  Sequence last_seen_;  // Of a change that began earlier.
  SnoozesInForce snoozes_{deps_, feed_};
  std::vector<Finding> recorded_;
  std::vector<Finding> breaking_;
  std::optional<Incident> relapsed_;
  std::vector<IncidentId> ending_;
};

// The findings of a resolved incident that nobody repaired, resent or accepted, the latest episode's first.
std::vector<StoredFinding> LeftAsTheyCame(control::Tables& tables, const Incident& incident) {
  std::map<int64_t, Resolution> resolutions;
  int64_t episode = 1;
  for (const control::Event& event : tables.events.Of(incident.id)) {
    episode += event.type == EventType::kReopened ? 1 : 0;
    if (const auto* settlement = event.As<control::details::Settlement>())
      resolutions[episode] = settlement->resolution;
  }
  std::vector<StoredFinding> left;
  std::map<std::string, Sequence> settled_from;  // By key. A reopening for a reader reaches back.
  for (Incident past = incident; past.episode > 0; --past.episode) {
    for (StoredFinding& stored : tables.findings.Of(past)) {
      const std::string key = stored.finding.Key();
      Sequence& settled = settled_from.try_emplace(key, control::kEndOfLog).first->second;
      const bool unrepaired = past.episode == incident.episode &&
                              incident.resolution == Resolution::kRepair && incident.approval &&
                              std::ranges::count(incident.approval->unrepaired, key) != 0;
      if (resolutions[past.episode] != Resolution::kFaded && !unrepaired) {
        settled = std::min(settled, stored.finding.sequence);
      } else if (stored.finding.sequence < settled) {
        left.push_back(std::move(stored));
      }
    }
  }
  return left;
}

bool IsRaised(control::Tables& tables, const std::string& feed, const Finding& finding) {
  const std::optional<StoredFinding> earlier = tables.findings.Latest(feed, finding.Key());
  if (!earlier || earlier->over) return false;
  return !earlier->incident || IsOpen(tables.incidents.Get(earlier->incident).state);
}

// Contains the finding at the log's end if `raised` is whether it is raised now. Returns whether it did.
bool ContainIfRaised(const Deps& deps, const std::string& feed, const Finding& finding, bool raised,
                     const std::string& actor) {
  if (IsRaised(deps.tables, feed, finding) != raised)
    return false;  // Mostly so, and then no transaction is needed.
  bool contained = false;
  deps.locks.Decide([&] {
    contained = IsRaised(deps.tables, feed, finding) == raised;
    if (contained)
      Contain(deps, feed, {deps.tables.batches.End().sequence.value + 1}, {.findings = {finding}}, actor);
  });
  return contained;
}

}  // namespace

std::vector<Finding> Contain(const Deps& deps, const std::string& feed, Sequence place,
                             const detect::Inspection& inspection, const std::string& actor) {
  Containment containment(deps, feed, place);
  for (const Finding& finding : inspection.findings) {
    if (finding.ended) {
      containment.Ends(finding);
    } else {
      containment.Begins(finding);
    }
  }
  for (const Finding& finding : inspection.ongoing) containment.GoesOn(finding);
  return containment.Finish(actor);
}

void AwaitEvidence(const Deps& deps, const std::string& feed, const std::vector<Finding>& suspected) {
  std::vector<control::Wait> waits;
  SnoozesInForce snoozes(deps, feed);
  for (const config::ProductOptions* product : deps.options.Readers(feed)) {
    if (product->Observes(deps.options.Feed(feed))) continue;
    for (const Finding& finding : suspected) {
      if (snoozes.Covering(finding) == nullptr &&
          TriageOf(deps, feed).ImpactOn(*product, finding).verdict != lineage::Verdict::kUnaffected)
        waits.push_back({product->name, feed, finding.sequence, finding.message});
    }
  }
  deps.tables.waits.Set(feed, waits);
}

void ReopenForReader(const Deps& deps, const config::ProductOptions& product, const std::string& feed,
                     Sequence after) {
  if (product.Observes(deps.options.Feed(feed))) return;
  for (const Incident& incident : deps.tables.incidents.Latest(INT64_MAX)) {
    if (incident.feed != feed || incident.state != control::State::kResolved || incident.last_seen <= after)
      continue;
    incident::Reopen reopen{.why = product.name + " would get a change that nobody repaired: ",
                            .change_ended = true};
    for (const StoredFinding& stored : LeftAsTheyCame(deps.tables, incident)) {
      if (stored.last_seen <= after) continue;
      const lineage::Impact impact = ImpactOn(deps, product, feed, stored.finding);
      if (impact.verdict != lineage::Verdict::kAffected || impact.passes) continue;
      std::erase_if(reopen.findings,
                    [&](const Finding& later) { return later.Key() == stored.finding.Key(); });
      reopen.findings.push_back(stored.finding);
      reopen.last_seen = std::max(reopen.last_seen, stored.last_seen);
      reopen.change_ended &= stored.over;
    }
    if (!reopen.findings.empty()) Apply(deps, incident.id, reopen);
  }
}

bool Raise(const Deps& deps, const std::string& feed, Finding finding, const std::string& actor) {
  finding.severity = deps.options.Feed(feed).detect.severity.For(finding);
  return ContainIfRaised(deps, feed, finding, /*raised=*/false, actor);
}

void Withdraw(const Deps& deps, const std::string& feed, Finding finding) {
  finding.ended = true;
  finding.severity = detect::Severity::kInfo;
  ContainIfRaised(deps, feed, finding, /*raised=*/true, "");
}

std::vector<std::string> SourceProblems(control::Tables& tables, const std::string& feed) {
  std::vector<std::string> problems;
  for (const control::StoredFinding& stored : tables.findings.OfKind(feed, detect::Kind::kSourceFailed, {})) {
    const bool settled = stored.incident && !IsOpen(tables.incidents.Get(stored.incident).state);
    if (!stored.over && !settled) problems.push_back(stored.finding.message);
  }
  return problems;
}

bool HasTopicTrouble(control::Tables& tables, const config::FeedOptions& feed) {
  return feed.topic && !SourceProblems(tables, feed.name).empty();
}

}  // namespace weir::contain
