#include "flow/release.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "flow/inspection.h"
#include "flow/product_chains.h"
#include "flow/shadow/comparison.h"
#include "flow/shadow/shadow.h"

namespace weir::flow {
namespace {

using control::Batch;
using control::Incident;
using control::Trial;

[[noreturn]] void RefuseApproval(const Incident& incident, const std::string& why) {
  Fail(ErrorCode::kRefused, "approval refused: {}. Nothing was changed. Next: weir repair test {} FILE", why,
       incident.name());
}

Trial PassedTrial(Engine& engine, const Incident& incident, const std::string& sha256) {
  if (sha256.size() != 64 || sha256.find_first_not_of("0123456789abcdef") != std::string::npos) {
    RefuseApproval(incident, "give the whole SHA-256, all 64 hex digits, as the shadow run printed it");
  }
  for (const Trial& trial : engine.ledger.evidence.Trials(incident)) {
    if (trial.sha256 != sha256) continue;
    if (!trial.passed) RefuseApproval(incident, "that file failed its last shadow run");
    if (trial.epoch != engine.ledger.feeds.Get(incident.feed).epoch) {
      RefuseApproval(
          incident,
          fmt::format("the repairs or records of {} have changed since that file passed, so its pass is void",
                      incident.feed));
    }
    return trial;
  }
  RefuseApproval(incident, fmt::format("no file with that SHA-256 has been through shadow for incident {}",
                                       incident.name()));
}

Candidate CandidateOf(Engine& engine, const Incident& incident, const Trial& trial) {
  Candidate candidate{.sha256 = trial.sha256};
  if (trial.report["kind"].text() == "repair") candidate.repair = engine.ledger.repairs.Load(trial.sha256);
  if (const Json& through = trial.report["covers_through_sequence"]; through.is_number())
    candidate.through = {through.AsInt()};
  for (const Json& resend : trial.report["resends"].items()) {
    candidate.resends.push_back(engine.ledger.batches.Get({resend["sequence"].AsInt()}));
    if (candidate.resends.back().role != Batch::Role::kOffered)
      RefuseApproval(incident, "that resend is no longer on offer");
  }
  return candidate;
}

// A pass that an earlier release stored has none, and must earn it now.
Json EvidenceOf(Engine& engine, const Rehearsal& rehearsal, const Trial& trial,
                const detect::Baseline& baseline) {
  if (const Json* stored = trial.report.Find("evidence")) return *stored;
  Json evidence = Json::Array();
  if (!rehearsal.candidate().repair) return evidence;
  for (const repair::Evidence& one : Compare(engine, rehearsal, baseline).evidence) {
    if (!one.passes())
      RefuseApproval(rehearsal.incident(),
                     "that file passed before shadow weighed evidence, and " + one.reason);
    evidence.Push(ToJson(one));
  }
  return evidence;
}

// Returns the products whose gates are open now.
std::vector<std::string> LiftHolds(Engine& engine, const Incident& incident) {
  std::vector<std::string> released;
  for (const control::Hold& hold : engine.ledger.incidents.Holds(incident.id)) {
    engine.ledger.incidents.RemoveHold(hold);
    const bool open = engine.ledger.incidents.EnforcedHolds(hold.product).empty();
    if (hold.enforced && open && engine.options.FindProduct(hold.product) != nullptr)
      released.push_back(hold.product);
  }
  return released;
}

// Resends that were offered for this incident and not approved, unless another incident may want them.
void WithdrawOffers(Engine& engine, const Incident& settled) {
  const std::vector<Incident> open = engine.ledger.incidents.Open(settled.feed);
  for (const Batch& resend : engine.ledger.batches.Resends(settled.feed, Batch::Role::kOffered)) {
    const auto answers = [&](const Incident& incident) { return Answers(resend, incident); };
    if (answers(settled) && std::none_of(open.begin(), open.end(), answers)) {
      engine.ledger.batches.SetRole(resend.sequence, Batch::Role::kWithdrawn);
    }
  }
}

void Promote(Engine& engine, const Rehearsal& rehearsal, const Approval& approval, Sequence pin,
             const Json& evidence, const std::map<Sequence, int64_t>& records) {
  control::Ledger& ledger = engine.ledger;
  const Incident& incident = rehearsal.incident();
  detect::Scope later = rehearsal.scope();
  if (const std::optional<repair::Repair>& repair = rehearsal.candidate().repair) {
    const std::optional<Sequence> through = rehearsal.candidate().through;
    ledger.repairs.Add({.feed = incident.feed,
                        .sha256 = approval.sha256,
                        .incident = incident.id,
                        .from = incident.began,
                        .through = through,
                        .approved_by = approval.by,
                        .approved_at = engine.clock.Now(),
                        .usual_schema = ledger.feeds.UsualSchema(incident.feed),
                        .proved_through = pin,
                        .evidence = evidence,
                        .ended_because = through ? "the producer had gone back before it was approved" : ""});
    for (const FieldPath& field : repair->Writes()) later.fields.push_back(field);
    later.whole_batch |= !repair->programs().empty();
  }
  for (const Batch& resend : rehearsal.candidate().resends) {
    ledger.batches.SetRole(resend.sequence, Batch::Role::kResend);
    ledger.batches.MarkInspected(resend.sequence, {.time = ledger.batches.Get(resend.from).time});
  }
  for (const auto& [sequence, count] : records) ledger.batches.SetRecords(sequence, count);
  // What landed after the pin was judged without the repair, and shadow never saw it.
  if (!later.whole_batch && later.fields.empty()) return;
  for (const Batch& batch : ledger.batches.After(incident.feed, pin))
    ledger.batches.MarkForRecheck(batch, later);
}

}  // namespace

void VoidPassesAndPromises(Engine& engine, const std::string& feed) {
  engine.ledger.evidence.CancelOwedOnFeed(feed);
  VoidPasses(engine, feed);
}

void VoidPasses(Engine& engine, const std::string& feed) {
  engine.ledger.feeds.NextEpoch(feed);
  for (Incident& incident : engine.ledger.incidents.Open(feed)) {
    if (incident.state != control::State::kAwaitingApproval) continue;
    engine.ledger.incidents.Apply(incident, control::Trigger::kPassVoided, engine.clock.Now());
    engine.Record(
        {.feed = feed,
         .incident = incident.id,
         .type = "pass_voided",
         .message = fmt::format("The repairs or records of {} changed, so shadow has to run again", feed)});
  }
}

std::optional<Trial> ApprovableTrial(Engine& engine, const Incident& incident) {
  if (incident.state != control::State::kAwaitingApproval) return {};
  const int64_t epoch = engine.ledger.feeds.Get(incident.feed).epoch;
  std::set<std::string> seen;
  for (const Trial& trial : engine.ledger.evidence.Trials(incident)) {
    if (seen.insert(trial.sha256).second && trial.passed && trial.epoch == epoch) return trial;
  }
  return {};
}

void Approve(Engine& engine, const Approval& approval) {
  const std::scoped_lock lock(engine.mutex);
  control::Ledger& ledger = engine.ledger;
  InspectFeed(engine, engine.options.Feed(ledger.incidents.Get(approval.incident).feed).name);
  Incident incident = ledger.incidents.Get(approval.incident);
  if (!IsOpen(incident.state)) {
    const std::vector<control::Event> trail = ledger.events.Of(incident.id);
    const auto last = std::find_if(trail.rbegin(), trail.rend(),
                                   [](const control::Event& event) { return event.type == "approved"; });
    if (incident.state == control::State::kReplaying && last->detail["sha256"].text() == approval.sha256)
      return;
    Fail(ErrorCode::kRefused,
         "incident {0} is {1} already. Nothing was changed. Next: weir incident show {0}", incident.name(),
         Name(incident.state));
  }

  const Trial trial = PassedTrial(engine, incident, approval.sha256);
  const Rehearsal rehearsal(engine, incident, CandidateOf(engine, incident, trial), trial.pin);
  if (rehearsal.HoldsDigest() != trial.holds)
    RefuseApproval(incident, "other products are held now than when that file passed");
  std::vector<control::Owed> owed = rehearsal.Owed();
  const int64_t backlog = RecordsIn(owed);
  if (approval.budget < backlog) {
    Fail(ErrorCode::kRefused,
         "approval refused: the backlog is {0} and the budget only {1}. Nothing was changed. Next: weir "
         "approve {2} --sha256 {3} "
         "--budget {4}",
         Count(backlog, "delivery", "deliveries"), approval.budget, incident.name(), approval.sha256,
         backlog);
  }
  std::map<Sequence, int64_t> records;
  for (const Batch& batch : rehearsal.batches()) records[batch.sequence] = rehearsal.ViewOf(batch).records;
  std::vector<FieldPath> gone;
  for (const std::string& path : trial.report["removes"].AsStrings()) gone.push_back(FieldPath::Parse(path));

  engine.WithBaseline(incident.feed, [&](detect::Baseline& baseline) {
    const Json evidence = EvidenceOf(engine, rehearsal, trial, baseline);
    const Rehearsal::Judgement judgement = rehearsal.Judge(baseline, gone);
    if (!judgement.wrong.empty()) {
      RefuseApproval(incident, "the backlog no longer passes: " + judgement.wrong.front().message);
    }
    ledger.database.Transaction([&] {
      const std::vector<std::string> passed = AlreadyPassed(engine, rehearsal.candidate().resends);
      incident.resolution = rehearsal.candidate().kind();
      ledger.incidents.Apply(incident, control::Trigger::kApproved, engine.clock.Now());
      Promote(engine, rehearsal, approval, trial.pin, evidence, records);
      engine.SaveBaseline(incident.feed, baseline);
      VoidPassesAndPromises(engine, incident.feed);
      WithdrawOffers(engine, incident);
      const std::vector<std::string> released = LiftHolds(engine, incident);
      std::erase_if(owed, [&](const control::Owed& one) {
        return std::find(released.begin(), released.end(), one.product) == released.end();
      });
      ledger.evidence.SetOwed(incident.id, owed);
      engine.Record({.feed = incident.feed,
                     .incident = incident.id,
                     .type = "approved",
                     .actor = approval.by,
                     .message = fmt::format("Approved the {} {}, with a budget of {} for a backlog of {}",
                                            incident.resolution, approval.sha256, approval.budget, backlog),
                     .detail = Json::Object({{"sha256", approval.sha256},
                                             {"kind", incident.resolution},
                                             {"budget", approval.budget},
                                             {"backlog", backlog},
                                             {"pin", trial.pin.value},
                                             {"evidence", evidence},
                                             {"released", released},
                                             {"chains", ChainDigests(engine, released)},
                                             {"already_delivered", passed},
                                             {"unrepaired", judgement.unrepaired}})});
    });
  });
}

std::vector<std::string> Accept(Engine& engine, const Acceptance& acceptance) {
  if (Trim(acceptance.reason).empty()) Fail(ErrorCode::kInvalid, "give a reason; it goes in the audit trail");
  const std::scoped_lock lock(engine.mutex);
  control::Ledger& ledger = engine.ledger;
  InspectFeed(engine, engine.options.Feed(ledger.incidents.Get(acceptance.incident).feed).name);
  Incident incident = ledger.incidents.Get(acceptance.incident);
  const std::vector<detect::Finding> findings = Plain(ledger.findings.Of(incident));
  std::vector<std::string> released;
  engine.WithBaseline(incident.feed, [&](detect::Baseline& baseline) {
    ledger.database.Transaction([&] {
      incident.resolution = acceptance.once ? "accepted_once" : "accepted";
      ledger.incidents.Apply(incident, control::Trigger::kAccepted, engine.clock.Now());
      // What a resend has replaced is no longer the feed's data, so it cannot be its new normal.
      if (acceptance.once || ResendCovering(engine, incident)) {
        baseline.Dismiss(findings);
      } else {
        baseline.Accept(findings);
      }
      engine.SaveBaseline(incident.feed, baseline);
      WithdrawOffers(engine, incident);
      released = LiftHolds(engine, incident);
      const Json detail = Json::Object({{"resolution", incident.resolution},
                                        {"reason", acceptance.reason},
                                        {"false_alarm", acceptance.false_alarm},
                                        {"released", released},
                                        {"pin", ledger.batches.End().sequence.value}});
      engine.Record({.feed = incident.feed,
                     .incident = incident.id,
                     .type = "accepted",
                     .actor = acceptance.by,
                     .message = fmt::format("Accepted {}: {}", acceptance.once ? "once" : "as the new normal",
                                            acceptance.reason),
                     .detail = detail});
      engine.Record({.feed = incident.feed,
                     .incident = incident.id,
                     .type = "resolved",
                     .message = released.empty() ? "Resolved" : "Resolved; released " + ListInWords(released),
                     .detail = detail});
    });
  });
  return released;
}

}  // namespace weir::flow
