#include "recover/release.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "contain/aftermath.h"
#include "contain/apply.h"
#include "contain/containment.h"
#include "contain/situation.h"
#include "inspect/inspection.h"
#include "recover/shadow/comparison.h"
#include "recover/shadow/resends.h"
#include "view/product_chains.h"

namespace weir::recover {
namespace {

using control::Batch;
using control::Incident;
using control::ShadowRun;

ShadowRun PassedRun(control::Tables& tables, const Incident& incident, const std::string& sha256) {
  if (sha256.size() != 64 || sha256.find_first_not_of("0123456789abcdef") != std::string::npos) {
    incident::RefuseApproval(incident,
                             "give the whole SHA-256, all 64 hex digits, as the shadow run printed it");
  }
  for (const ShadowRun& run : tables.evidence.ShadowRuns(incident)) {
    if (run.result.sha256 != sha256) continue;
    if (!run.result.passed) incident::RefuseApproval(incident, "that file failed its last shadow run");
    if (run.epoch != tables.feeds.Get(incident.feed).epoch) {
      incident::RefuseApproval(
          incident,
          fmt::format("the repairs or records of {} have changed since that file passed, so its pass is void",
                      incident.feed));
    }
    return run;
  }
  incident::RefuseApproval(
      incident,
      fmt::format("no file with that SHA-256 has been through shadow for incident {}", incident.name()));
}

Candidate CandidateOf(control::Tables& tables, const Incident& incident, const control::ShadowResult& pass) {
  Candidate candidate{.sha256 = pass.sha256, .through = pass.covers_through_sequence};
  if (pass.kind == control::Resolution::kRepair) candidate.repair = tables.repairs.Load(pass.sha256);
  for (const control::OfferedResend& resend : pass.resends.value_or(std::vector<control::OfferedResend>())) {
    if (candidate.resends.emplace_back(tables.batches.Get(resend.sequence)).role != Batch::Role::kOffered)
      incident::RefuseApproval(incident, "that resend is no longer on offer");
  }
  return candidate;
}

// A pass that an earlier release stored has none, and must earn it now.
std::vector<repair::Evidence> EvidenceOf(const inspect::Deps& deps, const ShadowBacklog& shadow,
                                         const control::ShadowResult& pass,
                                         const detect::Baseline& baseline) {
  if (pass.evidence) return *pass.evidence;
  if (!shadow.candidate().repair) return {};
  std::vector<repair::Evidence> evidence = Compare(deps, shadow, baseline).evidence;
  for (const repair::Evidence& one : evidence) {
    if (!one.passes())
      incident::RefuseApproval(shadow.incident(),
                               "that file passed before shadow weighed evidence, and " + one.reason);
  }
  return evidence;
}

using Epochs = std::map<std::string, int64_t>;

// Of the feeds that the held products read.
Epochs EpochsOfInputs(const config::Options& options, control::Tables& tables,
                      const std::vector<control::Hold>& holds) {
  Epochs epochs;
  for (const control::Hold& hold : holds) {
    const config::ProductOptions* product = options.FindProduct(hold.product);
    if (product == nullptr) continue;
    for (const auto& [feed, use] : product->inputs) epochs.try_emplace(feed, tables.feeds.Get(feed).epoch);
  }
  return epochs;
}

// Deliveries and other feeds went on while the approval was worked out. It promises neither what a product
// has got since, nor batches of a feed whose repairs have changed.
void DropOvertaken(const config::Options& options, control::Tables& tables, const Epochs& epochs,
                   std::vector<control::PromisedBatch>& promised) {
  for (const auto& [feed, epoch] : epochs) {
    if (tables.feeds.Get(feed).epoch != epoch)
      std::erase_if(promised, [&name = feed](const control::PromisedBatch& one) { return one.feed == name; });
  }
  std::map<std::string, control::Product> positions;
  std::erase_if(promised, [&](const control::PromisedBatch& one) {
    if (options.Product(one.product).Loads(one.feed)) return false;
    if (!positions.contains(one.product)) positions[one.product] = tables.products.Get(one.product);
    const control::Checkpoint checkpoint = positions[one.product].On(one.feed);
    return one.place <= checkpoint.Furthest() && checkpoint.Has(tables.batches.Get(one.sequence));
  });
}

// Resends that were offered for this incident and not approved, unless another incident may want them.
void WithdrawOffers(control::Tables& tables, const Incident& settled) {
  const std::vector<Incident> open = tables.incidents.Open(settled.feed);
  for (const Batch& resend : tables.batches.Resends(settled.feed, Batch::Role::kOffered)) {
    const auto answers = [&](const Incident& incident) { return Answers(resend, incident); };
    if (answers(settled) && std::none_of(open.begin(), open.end(), answers)) {
      tables.batches.SetRole(resend.sequence, Batch::Role::kWithdrawn);
    }
  }
}

void Promote(const Clock& clock, control::Tables& tables, const ShadowBacklog& shadow,
             const Approval& approval, Sequence pin, const std::vector<repair::Evidence>& evidence,
             const std::map<Sequence, int64_t>& records) {
  const Incident& incident = shadow.incident();
  detect::Scope later = shadow.scope();
  if (const std::optional<repair::Repair>& repair = shadow.candidate().repair) {
    const std::optional<Sequence> through = shadow.candidate().through;
    tables.repairs.Add({.feed = incident.feed,
                        .sha256 = approval.sha256,
                        .incident = incident.id,
                        .from = incident.began,
                        .through = through,
                        .approved_by = approval.by,
                        .approved_at = clock.Now(),
                        .usual_schema = tables.feeds.UsualSchema(incident.feed),
                        .proved_through = pin,
                        .evidence = evidence,
                        .ended_because = through ? "the producer had gone back before it was approved" : ""});
    for (const FieldPath& field : repair->Writes()) later.fields.push_back(field);
    later.whole_batch |= !repair->programs().empty();
  }
  for (const Batch& resend : shadow.candidate().resends) {
    tables.batches.SetRole(resend.sequence, Batch::Role::kResend);
    tables.batches.MarkInspected(resend.sequence, {.time = tables.batches.Get(resend.from).time});
  }
  for (const auto& [sequence, count] : records) tables.batches.SetRecords(sequence, count);
  // What landed after the pin was judged without the repair, and shadow never saw it.
  if (!later.whole_batch && later.fields.empty()) return;
  for (const Batch& batch : tables.batches.After(incident.feed, pin))
    tables.batches.MarkForRecheck(batch, later);
}

void UseUp(control::Tables& tables, const Approval& approval) {
  if (!approval.expectation) return;
  control::Expectation expectation = tables.expectations.Get(*approval.expectation);
  if (expectation.state != control::Expectation::State::kApproved || expectation.budget != approval.budget)
    Fail(ErrorCode::kRefused, "it was withdrawn or approved anew meanwhile");
  expectation.state = control::Expectation::State::kApplied;
  expectation.incident = approval.incident;
  tables.expectations.Save(expectation);
}

}  // namespace

int64_t DeliveriesAfter(const config::Options& options, control::Tables& tables, const Incident& incident,
                        Sequence pin) {
  std::map<std::string, int64_t> by_feed;
  int64_t deliveries = 0;
  for (const control::Hold& hold : tables.incidents.Holds(incident.id)) {
    const config::ProductOptions* product = options.FindProduct(hold.product);
    if (!hold.enforced || product == nullptr) continue;
    for (const auto& [feed, use] : product->inputs) {
      if (!by_feed.contains(feed)) by_feed[feed] = tables.batches.Records(feed, pin);
      deliveries += by_feed[feed];
    }
  }
  return deliveries;
}

std::optional<ShadowRun> ApprovableRun(control::Tables& tables, const Incident& incident) {
  if (incident.state != control::State::kAwaitingApproval) return {};
  const int64_t epoch = tables.feeds.Get(incident.feed).epoch;
  std::set<std::string> seen;
  for (const ShadowRun& run : tables.evidence.ShadowRuns(incident)) {
    if (seen.insert(run.result.sha256).second && run.result.passed && run.epoch == epoch) return run;
  }
  return {};
}

void Approve(const inspect::Deps& deps, const Approval& approval) {
  control::Tables& tables = deps.tables;
  const std::unique_lock lock = inspect::InspectAndLock(deps, tables.incidents.Get(approval.incident).feed);
  const Incident incident = tables.incidents.Get(approval.incident);
  if (!IsOpen(incident.state)) {
    if (incident.state == control::State::kReplaying && incident.approval &&
        incident.approval->sha256 == approval.sha256)
      return;
    Fail(ErrorCode::kRefused,
         "incident {0} is {1} already. Nothing was changed. Next: weir incident show {0}", incident.name(),
         Name(incident.state));
  }
  const ShadowRun run = PassedRun(deps.tables, incident, approval.sha256);
  const control::ShadowResult& pass = run.result;
  const ShadowBacklog shadow(deps, incident, CandidateOf(deps.tables, incident, pass), pass.pin);
  const Epochs epochs = EpochsOfInputs(deps.options, deps.tables, shadow.holds());
  std::vector<control::PromisedBatch> promised = shadow.PromisedBatch();
  incident::Approve command{{.sha256 = approval.sha256,
                             .kind = pass.kind,
                             .budget = approval.budget,
                             .backlog = RecordsIn(promised),
                             .pin = pass.pin,
                             .expectation = approval.expectation},
                            run.holds};
  // Only to be refused, if it will be, before the backlog is judged again.
  Decide(contain::SituationOf(deps.options, deps.tables, incident), command, approval.by, deps.clock.Now());

  std::map<Sequence, int64_t> records;
  for (const Batch& batch : shadow.batches()) records[batch.sequence] = shadow.ViewOf(batch).records;
  std::vector<FieldPath> gone;
  for (const std::string& path : pass.removes.value_or(std::vector<std::string>()))
    gone.push_back(FieldPath::Parse(path));
  std::vector<std::string> held;
  for (const control::Hold& hold : shadow.holds()) {
    if (hold.enforced && deps.options.FindProduct(hold.product) != nullptr) held.push_back(hold.product);
  }

  deps.baselines.Lend(incident.feed, [&](detect::Baseline& baseline) {
    const std::vector<repair::Evidence>& evidence =
        command.approval.evidence.emplace(EvidenceOf(deps, shadow, pass, baseline));
    const ShadowBacklog::Judgement judgement = shadow.Judge(baseline, gone);
    if (!judgement.wrong.empty())
      incident::RefuseApproval(incident, "the backlog no longer passes: " + judgement.wrong.front().message);
    command.approval.unrepaired = judgement.unrepaired;

    deps.locks.Decide([&] {
      UseUp(tables, approval);
      DropOvertaken(deps.options, tables, epochs, promised);
      command.approval.later = DeliveriesAfter(deps.options, tables, incident, pass.pin);
      command.approval.already_delivered =
          AlreadyPassed(deps.options, deps.tables, shadow.candidate().resends);
      Promote(deps.clock, deps.tables, shadow, approval, pass.pin, evidence, records);
      command.approval.chains = view::ChainDigests(deps, held);
      const std::vector<std::string> released =
          contain::Apply(deps, incident.id, command, approval.by).released;
      deps.baselines.Save(incident.feed, baseline);
      for (const detect::Finding& end : judgement.ends) contain::Withdraw(deps, incident.feed, end);
      contain::VoidPassesAndPromises(deps, incident.feed);
      WithdrawOffers(deps.tables, incident);
      std::erase_if(promised, [&](const control::PromisedBatch& one) {
        return std::ranges::count(released, one.product) == 0 &&
               !deps.options.Product(one.product).Loads(one.feed);
      });
      if (!shadow.batches().empty())
        contain::AskForCorrections(deps, incident.feed, shadow.batches().front().from);
      const auto has_other_rows = [&](const Batch& batch) {
        return batch.role == Batch::Role::kOffered || records[batch.sequence] != batch.records;
      };
      if (std::ranges::any_of(shadow.batches(), has_other_rows)) contain::NoteOtherRows(deps, incident);
      tables.evidence.SetPromised(incident.id, promised);
    });
  });
}

std::vector<std::string> Accept(const inspect::Deps& deps, const Acceptance& acceptance) {
  if (Trim(acceptance.reason).empty()) Fail(ErrorCode::kInvalid, "give a reason; it goes in the audit trail");
  control::Tables& tables = deps.tables;
  const std::unique_lock lock = inspect::InspectAndLock(deps, tables.incidents.Get(acceptance.incident).feed);
  const Incident incident = tables.incidents.Get(acceptance.incident);
  const std::vector<detect::Finding> findings = Plain(tables.findings.Of(incident));

  std::vector<std::string> released;
  deps.baselines.Lend(incident.feed, [&](detect::Baseline& baseline) {
    // What a resend has replaced is no longer the feed's data, so it cannot be its new normal.
    if (acceptance.once || ResendCovering(deps.tables, incident)) {
      baseline.Dismiss(findings);
    } else {
      baseline.Accept(findings, acceptance.false_alarm);
    }
    deps.locks.Decide([&] {
      const incident::Accept command{acceptance.reason, acceptance.once, acceptance.false_alarm,
                                     tables.batches.End().sequence};
      released = contain::Apply(deps, incident.id, command, acceptance.by).released;
      deps.baselines.Save(incident.feed, baseline);
      WithdrawOffers(deps.tables, incident);
    });
  });
  return released;
}

}  // namespace weir::recover
