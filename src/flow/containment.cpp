#include "flow/containment.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "flow/holds.h"

namespace weir::flow {
namespace {

using control::Incident;
using control::StoredFinding;
using detect::Finding;

constexpr auto kRelapseWindow = std::chrono::days(7);

void StoreFinding(Engine& engine, const std::string& feed, const Finding& finding,
                  const Incident* incident = nullptr) {
  engine.ledger.findings.Add({.feed = feed,
                              .incident = incident != nullptr ? incident->id : IncidentId(),
                              .episode = incident != nullptr ? incident->episode : 0,
                              .finding = finding,
                              .at = engine.clock.Now(),
                              .last_seen = finding.sequence});
}

// The incident whose present episode the finding is part of.
std::optional<Incident> IncidentOf(Engine& engine, const std::optional<StoredFinding>& stored) {
  if (!stored || !stored->incident) return {};
  const Incident incident = engine.ledger.incidents.Get(stored->incident);
  return incident.episode == stored->episode || !IsOpen(incident.state) ? std::optional(incident)
                                                                        : std::nullopt;
}

// A repair stands for as long as it is needed, so its change can come back at any time. What was
// accepted as normal cannot come back at all.
bool IsRelapse(const Incident& settled, const Finding& before, const Finding& now, Time time) {
  if (settled.resolution == "accepted" || before.to != now.to) return false;
  return settled.resolution == "repair" || !settled.resolved_at ||
         time - *settled.resolved_at <= kRelapseWindow;
}

void Announce(Engine& engine, const Incident& incident, const std::vector<Finding>& findings,
              const std::string& type, const std::string& lead, const std::string& actor) {
  for (const Finding& finding : findings) StoreFinding(engine, incident.feed, finding, &incident);
  PlaceHolds(engine, incident);
  const HeldProducts products = WhoIsHeld(engine, incident);
  std::string message = lead + Summarize(findings);
  message += products.held.empty() ? ". Nothing is held" : ". Holding " + ListInWords(products.held);
  if (!products.would_hold.empty())
    message += ". Observe mode lets through " + ListInWords(products.would_hold);
  engine.Record({.feed = incident.feed,
                 .incident = incident.id,
                 .type = type,
                 .actor = actor,
                 .message = message,
                 .detail = ToJson(products)});
}

Sequence EarliestOf(const std::vector<Finding>& findings) {
  Sequence earliest = control::kEndOfLog;
  for (const Finding& finding : findings) earliest = std::min(earliest, finding.sequence);
  return earliest;
}

// Sorts one inspection's findings into those that are only recorded, those that continue an open
// incident, and those that need one.
class Containment {
 public:
  Containment(Engine& engine, const std::string& feed, Sequence place)
      : engine_(engine), feed_(feed), place_(place) {}

  void Begins(Finding finding) {
    if (!finding.sequence) finding.sequence = place_;
    const std::optional<StoredFinding> earlier = engine_.ledger.findings.Latest(feed_, finding.Key());
    std::optional<Incident> incident = IncidentOf(engine_, earlier);
    if (incident && IsOpen(incident->state)) {
      Continue(*incident, *earlier);
    } else if (finding.severity == detect::Severity::kBreaking || HoldsAnyReader(engine_, feed_, finding)) {
      NeedsIncident(finding, earlier, incident);
    } else {
      StoreFinding(engine_, feed_, finding);
      if (finding.severity == detect::Severity::kWarning) Tell("warning", finding);
    }
    recorded_.push_back(std::move(finding));
  }

  void GoesOn(Finding finding) {
    const std::optional<StoredFinding> earlier = engine_.ledger.findings.Latest(feed_, finding.Key());
    std::optional<Incident> incident = IncidentOf(engine_, earlier);
    if (incident && IsOpen(incident->state)) return Continue(*incident, *earlier);
    if (!HoldsAnyReader(engine_, feed_, finding)) {
      if (earlier) engine_.ledger.findings.SeenAgain(earlier->id, place_);
      return;
    }
    // It harmed nobody when it was last settled, and a product has begun to use its field since.
    finding.sequence = place_;
    NeedsIncident(finding, earlier, incident);
    recorded_.push_back(std::move(finding));
  }

  void Ends(const Finding& end) {
    const std::optional<StoredFinding> earlier = engine_.ledger.findings.Latest(feed_, end.Key());
    if (!earlier) return;  // Only a shadow run saw it begin.
    StoreFinding(engine_, feed_, end);
    recorded_.push_back(end);
    engine_.ledger.findings.SetOver(earlier->id);
    if (!earlier->incident && earlier->finding.severity == detect::Severity::kWarning)
      Tell("warning_ended", end);
    if (const auto incident = IncidentOf(engine_, earlier); incident && IsOpen(incident->state))
      ending_.push_back(incident->id);
  }

  std::vector<Finding> Finish(const std::string& actor) {
    for (const IncidentId id : ending_) NoteEnd(engine_.ledger.incidents.Get(id));
    if (relapsed_) {
      Reopen(engine_, *relapsed_, breaking_, "The change is back: ", actor);
    } else if (!breaking_.empty()) {
      const Incident incident = engine_.ledger.incidents.Add({.feed = feed_,
                                                              .began = EarliestOf(breaking_),
                                                              .last_seen = place_,
                                                              .opened_at = engine_.clock.Now()});
      Announce(engine_, incident, breaking_, "opened", "", actor);
    }
    return std::move(recorded_);
  }

 private:
  void Tell(const char* type, const Finding& finding) {
    engine_.Record({.feed = feed_,
                    .type = type,
                    .message = finding.message,
                    .detail = Json::Object({{"key", finding.Key()}, {"finding", ToJson(finding)}})});
  }

  void NeedsIncident(const Finding& finding, const std::optional<StoredFinding>& earlier,
                     const std::optional<Incident>& settled) {
    if (!relapsed_ && settled && IsRelapse(*settled, earlier->finding, finding, engine_.clock.Now()))
      relapsed_ = settled;
    breaking_.push_back(finding);
  }

  void Continue(Incident& incident, const StoredFinding& stored) {
    engine_.ledger.findings.SeenAgain(stored.id, place_);
    const bool had_ended = std::exchange(incident.change_ended, false);
    incident.last_seen = std::max(incident.last_seen, place_);
    engine_.ledger.incidents.Save(incident);
    if (!had_ended) return;
    PlaceHolds(engine_, incident);
    engine_.Record(
        {.feed = feed_, .incident = incident.id, .type = "change_returned", .message = "The change is back"});
  }

  void NoteEnd(Incident incident) {
    const std::vector<StoredFinding> findings = engine_.ledger.findings.Of(incident);
    if (incident.change_ended ||
        !std::all_of(findings.begin(), findings.end(), [](const auto& f) { return f.over; }))
      return;
    incident.change_ended = true;
    const std::vector<control::Hold> holds = engine_.ledger.incidents.Holds(incident.id);
    if (std::any_of(holds.begin(), holds.end(), [](const control::Hold& hold) { return hold.enforced; })) {
      engine_.ledger.incidents.Save(incident);
      engine_.Record({.feed = feed_,
                      .incident = incident.id,
                      .type = "change_ended",
                      .message = "The feed is back to normal. The changed batches stay held until they are "
                                 "repaired, resent or accepted"});
      return;
    }
    for (const control::Hold& hold : holds) engine_.ledger.incidents.RemoveHold(hold);
    incident.resolution = "faded";
    engine_.ledger.incidents.Apply(incident, control::Trigger::kFaded, engine_.clock.Now());
    engine_.Record({.feed = feed_,
                    .incident = incident.id,
                    .type = "resolved",
                    .message = "The feed is back to normal, and nothing was held",
                    .detail = Json::Object({{"resolution", incident.resolution}})});
  }

  Engine& engine_;
  const std::string& feed_;
  Sequence place_;
  std::vector<Finding> recorded_;
  std::vector<Finding> breaking_;
  std::optional<Incident> relapsed_;
  std::vector<IncidentId> ending_;
};

// The keys of the findings that the incident's repair left, because no product used their fields.
std::vector<std::string> Unrepaired(Engine& engine, const Incident& incident) {
  std::vector<std::string> keys;
  for (const control::Event& event : engine.ledger.events.Of(incident.id)) {
    if (event.type == "approved") keys = event.detail["unrepaired"].AsStrings();
  }
  return keys;
}

Sequence NextPlace(Engine& engine) { return {engine.ledger.batches.End().sequence.value + 1}; }

bool IsRaised(Engine& engine, const std::string& feed, const Finding& finding) {
  const std::optional<StoredFinding> earlier = engine.ledger.findings.Latest(feed, finding.Key());
  if (!earlier || earlier->over) return false;
  return !earlier->incident || IsOpen(engine.ledger.incidents.Get(earlier->incident).state);
}

}  // namespace

std::vector<Finding> Contain(Engine& engine, const std::string& feed, Sequence place,
                             const detect::Inspection& inspection, const std::string& actor) {
  Containment containment(engine, feed, place);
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

void Reopen(Engine& engine, Incident& incident, const std::vector<Finding>& findings, const std::string& why,
            const std::string& actor) {
  if (!findings.empty()) incident.began = EarliestOf(findings);
  for (const Finding& finding : findings) incident.last_seen = std::max(incident.last_seen, finding.sequence);
  engine.ledger.incidents.Apply(incident, control::Trigger::kRelapse, engine.clock.Now());
  Announce(engine, incident, findings, "reopened", why, actor);
}

void ReopenForNewReader(Engine& engine, const ProductOptions& product, const std::string& feed,
                        Sequence after) {
  if (product.Observes(engine.options.Feed(feed))) return;
  for (Incident& incident : engine.ledger.incidents.Latest(INT64_MAX)) {
    const bool undecided = incident.resolution == "faded" || incident.resolution == "repair";
    if (incident.feed != feed || incident.state != control::State::kResolved || !undecided) continue;
    const std::vector<std::string> unrepaired = Unrepaired(engine, incident);
    std::vector<Finding> harmful;
    bool over = true;
    for (const StoredFinding& stored : engine.ledger.findings.Of(incident)) {
      const bool left = incident.resolution == "faded" || std::find(unrepaired.begin(), unrepaired.end(),
                                                                    stored.finding.Key()) != unrepaired.end();
      if (!left || stored.last_seen <= after ||
          ImpactOn(engine, product, feed, stored.finding).verdict != lineage::Verdict::kAffected)
        continue;
      harmful.push_back(stored.finding);
      incident.last_seen = std::max(incident.last_seen, stored.last_seen);
      over &= stored.over;
    }
    if (harmful.empty()) continue;
    incident.began = EarliestOf(harmful);
    engine.ledger.incidents.Apply(incident, control::Trigger::kRelapse, engine.clock.Now());
    incident.change_ended = over;  // Then the products that have all of it already are not held.
    engine.ledger.incidents.Save(incident);
    Announce(engine, incident, harmful, "reopened",
             product.name + " is new, and would get a change that nobody repaired: ", "");
  }
}

bool Raise(Engine& engine, const std::string& feed, Finding finding, const std::string& actor) {
  const std::scoped_lock lock(engine.mutex);
  if (IsRaised(engine, feed, finding)) return false;
  finding.severity = engine.options.Feed(feed).detect.severity.For(finding);
  engine.ledger.database.Transaction(
      [&] { Contain(engine, feed, NextPlace(engine), {.findings = {finding}}, actor); });
  return true;
}

void Withdraw(Engine& engine, const std::string& feed, Finding finding) {
  const std::scoped_lock lock(engine.mutex);
  if (!IsRaised(engine, feed, finding)) return;
  finding.ended = true;
  finding.severity = detect::Severity::kInfo;
  engine.ledger.database.Transaction(
      [&] { Contain(engine, feed, NextPlace(engine), {.findings = {finding}}); });
}

std::string Summarize(const std::vector<Finding>& findings) {
  if (findings.empty()) return "A resend is offered";
  std::string summary = findings.front().message;
  if (summary.ends_with('.')) summary.pop_back();
  if (findings.size() > 1)
    summary += fmt::format(" (and {})", Count(static_cast<int64_t>(findings.size()) - 1, "more finding"));
  return summary;
}

}  // namespace weir::flow
