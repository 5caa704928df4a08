#include "inspect/repair_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "contain/apply.h"
#include "record/batch_files.h"
#include "view/new_names.h"
#include "view/paired_rows.h"

namespace weir::inspect {
namespace {

using control::ApprovedRepair;
using control::Batch;
using detect::Finding;
using State = repair::Standing::State;

// A repair that can do no harm is kept this long without work, for a producer that sends seldom.
constexpr int64_t kIdleBatchesToEnd = 14;
constexpr Duration kIdleTimeToEnd = std::chrono::days(13);
// One file in the old shape may be from a producer that has yet to move.
constexpr int64_t kIdleFilesToTell = 2;
constexpr int64_t kIdleStreamRecordsToTell = 1000;
// In a stream, one producer may have gone back while the next piece is from another that has not.
constexpr Duration kTimeToCheckForReturn = std::chrono::days(1);

Time TimeOfBatch(const Batch& batch) {
  return batch.stream ? batch.arrived : record::DateInName(batch.name).value_or(batch.arrived);
}

Finding RepairNews(const ApprovedRepair& approved, const Batch& batch, detect::Severity severity,
                   std::string message) {
  return {.kind = detect::Kind::kRepairEnded,
          .severity = severity,
          .subject = fmt::format("repair {}", approved.id),
          .batch = batch.name,
          .sequence = batch.from,
          .message = std::move(message),
          .expected = "the change that it undoes",
          .observed = "records as they were before"};
}

// The change that the repair was for, on this field or with none on whole records, as this batch has it
// again.
Finding ChangeAgain(const std::vector<Finding>& repaired, const std::optional<FieldPath>& field,
                    const Batch& batch, std::string message) {
  const auto original = std::ranges::find(repaired, field, &Finding::field);
  Finding finding =
      original != repaired.end() ? *original : Finding{.kind = detect::Kind::kRepairEnded, .field = field};
  finding.severity = detect::Severity::kBreaking;
  finding.batch = batch.name;
  finding.sequence = batch.from;
  finding.line = 0;
  finding.message = std::move(message);
  finding.observed = "values that the repair does not fit";
  finding.detail.share.reset();
  return finding;
}

bool Maps(const repair::Repair& repair) {
  return std::ranges::any_of(repair.Outline(),
                             [](const repair::StepOutline& step) { return step.kind == "map"; });
}

Finding SecondChange(const ApprovedRepair& approved, const Batch& batch, const repair::Standing& standing,
                     bool of_values) {
  return {.kind = of_values ? detect::Kind::kValuesChanged : detect::Kind::kUnitChanged,
          .severity = detect::Severity::kBreaking,
          .field = standing.fields.front(),
          .subject = "again",
          .batch = batch.name,
          .sequence = batch.from,
          .message = fmt::format("repair {} is no longer enough: {}", approved.id, standing.reason),
          .expected = "the change that the repair undoes",
          .observed = "a further change"};
}

// Whether the repair has ended, and the piece is to be checked for its change all the same.
bool MayReturnIn(const ApprovedRepair& approved, const Batch& batch) {
  return batch.stream && approved.status() == "ended" && approved.idle && batch.from > *approved.through;
}

std::string DigestsOfChains(const view::Chain& applied, const view::Chain& repairs) {
  return DigestsOf(applied) + " " + DigestsOf(repairs);
}

template <typename Target>
int64_t AddRows(const view::Deps& deps, const Batch& batch, const view::Chain& applied,
                const view::Chain& repairs, Target& target) {
  int64_t records = 0;
  for (view::PairedRows rows(deps, batch, applied, repairs, target.Fields()); rows.Next();) {
    if (!rows.before().aside.empty()) continue;
    target.Add(rows.before(), rows.after(), batch.sequence.value);
    ++records;
  }
  return records;
}

}  // namespace

std::string DigestsOf(const view::Chain& chain) {
  std::string digests;
  for (const repair::Repair& repair : chain) digests += repair.sha256();
  return digests;
}

int64_t AddBatch(const view::Deps& deps, const Batch& batch, const view::Chain& applied,
                 const view::Chain& repairs, repair::Recheck& recheck) {
  return AddRows(deps, batch, applied, repairs, recheck);
}

RepairChecks::RepairChecks(const contain::Deps& deps, const std::string& feed)
    : deps_(deps), repairs_(deps.tables.repairs.Of(feed)) {}

std::vector<ApprovedRepair*> RepairChecks::Covering(const Batch& batch) {
  std::vector<ApprovedRepair*> covering;
  for (ApprovedRepair& approved : repairs_) {
    if (approved.Covers(batch.from)) covering.push_back(&approved);
  }
  return covering;
}

const std::vector<Finding>& RepairChecks::FindingsOf(const ApprovedRepair& approved) {
  if (!findings_.contains(approved.id))
    findings_.emplace(approved.id, view::RepairedFindings(deps_.tables, approved));
  return findings_.at(approved.id);
}

std::vector<Finding> RepairChecks::FindingsCovering(const Batch& batch) {
  std::vector<Finding> findings;
  for (const ApprovedRepair* approved : Covering(batch))
    findings.insert(findings.end(), FindingsOf(*approved).begin(), FindingsOf(*approved).end());
  return findings;
}

bool RepairChecks::AnyUnproved(const Batch& batch) {
  return std::ranges::any_of(
      Covering(batch), [&](const ApprovedRepair* approved) { return batch.from > approved->proved_through; });
}

bool RepairChecks::RunsPrograms(const Batch& batch) {
  return std::ranges::any_of(repairs_, [&](const ApprovedRepair& approved) {
    return (approved.Covers(batch.from) || MayReturnIn(approved, batch)) &&
           !deps_.tables.repairs.Load(approved.sha256).programs().empty();
  });
}

std::vector<GatheredEffects> RepairChecks::Gather(const Batch& batch) {
  std::vector<GatheredEffects> gathered;
  const auto gather = [&](const view::Chain& applied, const view::Chain& repairs,
                          const std::vector<Finding>& findings) {
    repair::Effects effects(findings, repairs);
    const int64_t records = AddRows(deps_, batch, applied, repairs, effects);
    gathered.push_back({DigestsOfChains(applied, repairs), std::move(effects), records});
  };
  if (AnyUnproved(batch)) gather({}, ChainOf(batch), FindingsCovering(batch));
  for (const ApprovedRepair& approved : repairs_) {
    if (MayReturnIn(approved, batch))
      gather(ChainOf(batch), {deps_.tables.repairs.Load(approved.sha256)}, FindingsOf(approved));
  }
  return gathered;
}

int64_t RepairChecks::Show(const Batch& batch, const view::Chain& applied, const view::Chain& repairs,
                           repair::Recheck& recheck) {
  const auto found =
      std::ranges::find(gathered_, DigestsOfChains(applied, repairs), &GatheredEffects::chains);
  if (found != gathered_.end()) {
    found->chains.clear();
    if (recheck.Take(std::move(found->effects))) return found->records;
  }
  return AddBatch(deps_, batch, applied, repairs, recheck);
}

RepairChecks::Outcome RepairChecks::Check(const Batch& batch, const detect::Baseline& baseline,
                                          std::vector<GatheredEffects> gathered) {
  gathered_ = std::move(gathered);
  Outcome outcome;
  while (!CheckChain(batch, baseline, outcome)) {
  }
  for (ApprovedRepair& approved : repairs_) {
    if (MayReturnIn(approved, batch)) CheckForReturn(approved, batch, baseline, outcome);
  }
  return outcome;
}

view::Chain RepairChecks::ChainOf(const Batch& batch) {
  view::Chain chain;
  for (const ApprovedRepair* approved : Covering(batch))
    chain.push_back(deps_.tables.repairs.Load(approved->sha256));
  return chain;
}

// One repair may finish what another began, so they are judged together.
repair::Recheck RepairChecks::RecheckOf(const Batch& batch, const detect::Baseline& baseline,
                                        const view::Chain& chain) {
  repair::Grounds grounds{
      .memory = baseline.memory(), .findings = FindingsCovering(batch), .now = TimeOfBatch(batch)};
  std::vector<FieldPath> rounding;
  for (const ApprovedRepair* approved : Covering(batch)) {
    for (const repair::Evidence& evidence : approved->evidence) {
      if (evidence.rounds && evidence.field) rounding.push_back(*evidence.field);
    }
  }
  return {std::move(grounds), chain, std::move(rounding)};
}

std::string RepairChecks::ProblemWith(const Batch& resend, const detect::Baseline& baseline) {
  const view::Chain chain = ChainOf(resend);
  if (chain.empty()) return "";
  repair::Recheck recheck = RecheckOf(resend, baseline, chain);
  AddBatch(deps_, resend, {}, chain, recheck);
  for (size_t i = 0; i < chain.size(); ++i) {
    const repair::Standing standing = recheck.Judge(chain[i], false);
    // A repair that does nothing to the resend cannot spoil it.
    if (!standing.ends() || !recheck.touched()) continue;
    return fmt::format(
        "repair {0} covers the batches that {1} replaces, and would spoil it: {2}. Ask for it in the shape "
        "that the repair expects, "
        "or first `weir repair rollback {0} --reason TEXT`",
        Covering(resend)[i]->id, resend.name, standing.reason);
  }
  return "";
}

bool RepairChecks::CheckChain(const Batch& batch, const detect::Baseline& baseline, Outcome& outcome) {
  const std::vector<ApprovedRepair*> covering = Covering(batch);
  outcome.chain = ChainOf(batch);
  if (!AnyUnproved(batch)) return true;

  repair::Recheck recheck = RecheckOf(batch, baseline, outcome.chain);
  const int64_t records = Show(batch, {}, outcome.chain, recheck);
  for (const FieldPath& name : recheck.MissingNewNames()) {
    if (!stranded_.contains(name)) stranded_.emplace(name, view::StrandedReaders(deps_, batch, name));
    if (!stranded_.at(name) || std::ranges::count(outcome.known, std::optional(name), &Finding::field) != 0)
      continue;
    Finding& finding = outcome.known.emplace_back(*stranded_.at(name));
    std::tie(finding.batch, finding.sequence) = std::tie(batch.name, batch.from);
  }
  std::vector<repair::Standing> standings(covering.size(), {State::kNeeded});
  for (size_t i = covering.size(); i-- > 0;) {
    if (batch.from <= covering[i]->proved_through || records == 0) continue;
    standings[i] = recheck.Judge(outcome.chain[i], batch.stream);
    if (!standings[i].ends()) continue;
    End(*covering[i], batch, standings[i], outcome);
    return false;
  }
  for (size_t i = 0; i < covering.size() && records != 0; ++i) {
    if (standings[i].state == State::kOutdone)
      outcome.known.push_back(SecondChange(*covering[i], batch, standings[i], Maps(outcome.chain[i])));
    if (batch.recheck) continue;
    if (standings[i].state == State::kIdle) {
      NoteIdle(*covering[i], batch, records, outcome);
    } else if (std::exchange(covering[i]->idle, std::nullopt)) {
      changed_.insert(covering[i]);
    }
  }
  return true;
}

void RepairChecks::CheckForReturn(ApprovedRepair& approved, const Batch& batch,
                                  const detect::Baseline& baseline, Outcome& outcome) {
  const view::Chain ended = {deps_.tables.repairs.Load(approved.sha256)};
  repair::Recheck recheck(
      {.memory = baseline.memory(), .findings = FindingsOf(approved), .now = batch.arrived}, ended, {});
  Show(batch, outcome.chain, ended, recheck);
  const std::vector<FieldPath> fields = recheck.ChangedAgain();
  for (const FieldPath& field : fields) {
    outcome.known.push_back(ChangeAgain(
        FindingsOf(approved), field, batch,
        fmt::format("{} has the change that repair {} undid, which has ended", field.str(), approved.id)));
  }
  if (fields.empty() && batch.arrived - approved.idle->at < kTimeToCheckForReturn) return;
  approved.idle.reset();
  changed_.insert(&approved);
}

void RepairChecks::NoteIdle(ApprovedRepair& approved, const Batch& batch, int64_t records, Outcome& outcome) {
  control::Idleness& idle = approved.idle
                                ? *approved.idle
                                : approved.idle.emplace(control::Idleness{batch.name, TimeOfBatch(batch)});
  idle.batches += 1;
  idle.records += records;
  changed_.insert(&approved);
  const bool gone_back =
      batch.stream ? idle.records >= kIdleStreamRecordsToTell : idle.batches >= kIdleFilesToTell;
  const bool all_changed = std::ranges::all_of(
      FindingsOf(approved), [](const Finding& finding) { return finding.detail.ShareOrAll() >= 0.9; });
  // A name that is mapped may come to mean something else.
  const bool harmful = gone_back && !batch.stream && Maps(deps_.tables.repairs.Load(approved.sha256));
  if (harmful || (idle.batches >= kIdleBatchesToEnd && TimeOfBatch(batch) - idle.at >= kIdleTimeToEnd)) {
    End(approved, batch, {State::kOver, {}, fmt::format("it has had nothing to change since {}", idle.since)},
        outcome);
    outcome.chain = ChainOf(batch);
    return;
  }
  if (!gone_back || std::exchange(approved.told_idle, true)) return;
  // If only some producers had changed, a batch without them is no surprise.
  Finding& news = outcome.news.emplace_back(RepairNews(
      approved, batch, all_changed ? detect::Severity::kWarning : detect::Severity::kInfo,
      fmt::format(
          "the producer seems to have gone back: repair {0} has had nothing to change since {1}. It ends by "
          "itself after two weeks of that, or now with `weir repair retire {0}`",
          approved.id, idle.since)));
  news.subject += " idle";
}

void RepairChecks::End(ApprovedRepair& approved, const Batch& batch, const repair::Standing& standing,
                       Outcome& outcome) {
  approved.through = Sequence{batch.from.value - 1};
  approved.ended_because = fmt::format("in {}, {}", batch.name, standing.reason);
  const bool watched = standing.state == State::kOver && batch.stream && !approved.idle;
  approved.idle = watched ? std::optional(control::Idleness{batch.name, batch.arrived}) : std::nullopt;
  changed_.insert(&approved);
  events_.push_back({.feed = approved.feed,
                     .incident = approved.incident,
                     .type = control::EventType::kRepairEnded,
                     .message = fmt::format("Repair {} ({:.12}) has ended: {}", approved.id, approved.sha256,
                                            approved.ended_because),
                     .detail = control::details::RepairEnd{approved.sha256, *approved.through}});
  if (standing.state == State::kOver) {
    outcome.news.push_back(RepairNews(
        approved, batch, approved.told_idle ? detect::Severity::kInfo : detect::Severity::kWarning,
        fmt::format("the producer has gone back, so repair {} has ended: {}. Records pass as they come again",
                    approved.id, standing.reason)));
    return;
  }
  const std::string message =
      fmt::format("repair {} no longer fits, and has ended: {}", approved.id, standing.reason);
  for (const FieldPath& field : standing.fields)
    outcome.known.push_back(ChangeAgain(FindingsOf(approved), field, batch, message));
  if (standing.fields.empty())
    outcome.known.push_back(ChangeAgain(FindingsOf(approved), std::nullopt, batch, message));
}

void RepairChecks::Commit() {
  for (const ApprovedRepair* approved : changed_) deps_.tables.repairs.Save(*approved);
  for (const control::Event& event : events_) deps_.tables.Record(event);
  if (!events_.empty()) contain::VoidPasses(deps_, events_.front().feed);
}

}  // namespace weir::inspect
