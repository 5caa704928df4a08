#include "contain/apply.h"

#include <algorithm>

#include "contain/aftermath.h"
#include "contain/situation.h"

namespace weir::contain {
namespace {

std::vector<control::StoredFinding> AsStored(const control::Incident& incident,
                                             const std::vector<detect::Finding>& findings, Time now) {
  std::vector<control::StoredFinding> stored;
  stored.reserve(findings.size());
  for (const detect::Finding& finding : findings) {
    stored.push_back({.feed = incident.feed,
                      .incident = incident.id,
                      .episode = incident.episode,
                      .finding = finding,
                      .at = now,
                      .last_seen = finding.sequence});
  }
  return stored;
}

incident::Decision DecideAndStore(const Deps& deps, const control::Incident& before,
                                  const incident::Command& command, const std::string& actor) {
  control::Tables& tables = deps.tables;
  const Time now = deps.clock.Now();
  incident::Situation situation = SituationOf(deps.options, deps.tables, before);
  situation.findings = tables.findings.Of(before);
  if (PlacesHolds(before, command)) {
    const std::vector<detect::Finding>* fresh = NewFindings(before, command);
    AddImpacts(deps, fresh != nullptr ? AsStored(before, *fresh, now) : situation.findings, situation);
  }

  incident::Decision decision = Decide(situation, command, actor, now);
  if (decision.incident != before) tables.incidents.Save(decision.incident);
  for (const control::StoredFinding& stored : AsStored(decision.incident, decision.findings, now))
    tables.findings.Add(stored);
  for (const control::Hold& hold : decision.holds.lifted) {
    tables.incidents.RemoveHold(hold);
    if (IsOpen(decision.incident.state)) continue;
    tables.hold_ends.Add(
        {decision.incident, hold.product, tables.products.Get(hold.product).On(before.feed)});
  }
  for (const control::Hold& hold : decision.holds.saved) tables.incidents.SaveHold(hold);
  NoteAftermath(deps, situation, decision);
  for (const control::Event& event : decision.events) tables.events.Add(event);
  return decision;
}

}  // namespace

incident::Decision Apply(const Deps& deps, IncidentId id, const incident::Command& command,
                         const std::string& actor) {
  incident::Decision decision;
  deps.locks.Decide([&] { decision = DecideAndStore(deps, deps.tables.incidents.Get(id), command, actor); });
  return decision;
}

incident::Decision ApplyToNew(const Deps& deps, const std::string& feed, const incident::Command& command,
                              const std::string& actor) {
  incident::Decision decision;
  deps.locks.Decide([&] {
    decision = DecideAndStore(deps, {.id = deps.tables.incidents.NextId(), .feed = feed, .episode = 0},
                              command, actor);
  });
  return decision;
}

void ApplyToOpen(const Deps& deps, const incident::Command& command, const std::string& actor) {
  for (const control::Incident& unresolved : deps.tables.incidents.Unresolved()) {
    deps.locks.Decide([&] {
      const control::Incident incident = deps.tables.incidents.Get(unresolved.id);
      if (IsOpen(incident.state)) DecideAndStore(deps, incident, command, actor);
    });
  }
}

void VoidPasses(const Deps& deps, const std::string& feed) {
  deps.tables.feeds.NextEpoch(feed);
  for (const control::Incident& incident : deps.tables.incidents.Open(feed)) {
    if (incident.state == control::State::kAwaitingApproval) Apply(deps, incident.id, incident::VoidPass());
  }
}

void VoidPassesAndPromises(const Deps& deps, const std::string& feed) {
  deps.tables.evidence.CancelPromisesOnFeed(feed);
  VoidPasses(deps, feed);
}

}  // namespace weir::contain
