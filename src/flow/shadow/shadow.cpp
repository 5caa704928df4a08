#include "flow/shadow/shadow.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "flow/inspection.h"
#include "flow/repair_checks.h"
#include "flow/shadow/comparison.h"
#include "flow/shadow/range.h"

namespace weir::flow {
namespace {

using control::Batch;

bool PlacesOverlap(const Batch& a, const Batch& b) { return a.from <= b.through && b.from <= a.through; }

// A held product in the middle of a resend's range could only get some records twice, or the bad ones.
std::vector<std::string> StraddledHolds(Engine& engine, const Rehearsal& rehearsal) {
  std::vector<std::string> problems;
  for (const control::Hold& hold : engine.ledger.incidents.Holds(rehearsal.incident().id)) {
    const control::Checkpoint checkpoint =
        engine.ledger.products.Get(hold.product).On(rehearsal.incident().feed);
    const Sequence reached = checkpoint.Furthest();
    for (const Batch& resend : rehearsal.candidate().resends) {
      if (!hold.enforced || reached < resend.from || checkpoint.sequence >= resend.through) continue;
      problems.push_back(
          fmt::format("{} already has the batches through {}, which {} would give it again; resend only "
                      "those after that one",
                      hold.product, engine.ledger.batches.Get(reached).name, resend.name));
    }
  }
  return problems;
}

// A corrected file may be shorter than a faulty one, but not by this much unless its size was the fault.
std::vector<std::string> ShortResends(Engine& engine, const Rehearsal& rehearsal) {
  const auto about_size = [](const detect::Finding& finding) {
    return finding.kind == detect::Kind::kDuplicates || finding.kind == detect::Kind::kVolumeChanged;
  };
  const bool size_was_wrong =
      std::any_of(rehearsal.findings().begin(), rehearsal.findings().end(), about_size);
  std::vector<std::string> problems;
  for (const Batch& resend : rehearsal.candidate().resends) {
    const int64_t replaced =
        engine.ledger.batches.Records(resend.feed, {resend.from.value - 1}, resend.through);
    const int64_t records = rehearsal.ViewOf(resend).records;
    if (records * 2 >= replaced || (size_was_wrong && records > 0)) continue;
    problems.push_back(
        fmt::format("{} has {} in place of {}. To withhold records, write a repair with a `route` step",
                    resend.name, Count(records, "record"), replaced));
  }
  return problems;
}

// The other open incidents that concern one of this one's fields.
std::vector<std::string> EntangledWith(Engine& engine, const Rehearsal& rehearsal) {
  std::vector<std::string> others;
  for (const control::Incident& other : engine.ledger.incidents.Open(rehearsal.incident().feed)) {
    const std::vector<FieldPath> mine = rehearsal.scope().fields;
    const std::vector<FieldPath> theirs = ScopeOf(Plain(engine.ledger.findings.Of(other))).fields;
    const bool shared =
        std::find_first_of(mine.begin(), mine.end(), theirs.begin(), theirs.end()) != mine.end();
    if (shared && other.id != rehearsal.incident().id) others.push_back(other.name());
  }
  return others;
}

Json DescribeResends(Engine& engine, const std::vector<Batch>& resends) {
  Json described = Json::Array();
  for (const Batch& resend : resends) {
    described.Push(Json::Object({{"batch", resend.name},
                                 {"sequence", resend.sequence.value},
                                 {"sha256", resend.sha256},
                                 {"replaces_from", engine.ledger.batches.Get(resend.from).name},
                                 {"replaces_through", engine.ledger.batches.Get(resend.through).name}}));
  }
  return described;
}

Json BacklogByProduct(const std::vector<control::Owed>& owed) {
  Json backlog = Json::Object();
  for (const control::Owed& one : owed) backlog.Set(one.product, backlog[one.product].IntOr(0) + one.records);
  return backlog;
}

void AddComparison(Json& report, const repair::Repair& repair, const Comparison& comparison) {
  report.Set("steps", repair.DescribeSteps());
  report.Set("examples", repair.example_count());
  report.Set("records", comparison.records);
  report.Set("changed", comparison.changed);
  Json& aside = report.Set("aside", Json::Object());
  for (const auto& [stream, count] : comparison.aside) aside.Set(stream, count);
  Json& removes = report.Set("removes", Json::Array());
  for (const FieldPath& path : comparison.gone) removes.Push(path.str());
  report.Set("samples", comparison.samples);
  Json& evidence = report.Set("evidence", Json::Array());
  for (const repair::Evidence& one : comparison.evidence) evidence.Push(ToJson(one));
}

// Fills in the report, and returns why the candidate fails.
std::vector<std::string> Prove(Engine& engine, Rehearsal rehearsal, detect::Baseline& baseline,
                               Json& report) {
  const Candidate& candidate = rehearsal.candidate();
  std::vector<std::string> problems = StraddledHolds(engine, rehearsal);
  Comparison comparison;
  if (candidate.repair) {
    problems = candidate.repair->RunExamples({&engine.files, JoinPath(engine.folder.scratch(), "examples")});
    rehearsal.EndAt(EndOfChange(engine, rehearsal, baseline));
    if (candidate.through) {
      report.Set("covers_through", engine.ledger.batches.Get(*candidate.through).name);
      report.Set("covers_through_sequence", candidate.through->value);
    }
    comparison = Compare(engine, rehearsal, baseline);
    if (comparison.changed == 0 && comparison.aside.empty() &&
        std::none_of(rehearsal.batches().begin(), rehearsal.batches().end(), [&](const Batch& batch) {
          return rehearsal.ViewOf(batch).sha256 != engine.views.Current(batch).sha256;
        })) {
      problems.emplace_back("the repair changes nothing in the backlog");
    }
    problems.insert(problems.end(), comparison.problems.begin(), comparison.problems.end());
    AddComparison(report, *candidate.repair, comparison);
  } else {
    for (std::string& problem : ShortResends(engine, rehearsal)) problems.push_back(std::move(problem));
    for (const Batch& resend : candidate.resends) {
      std::string problem = RepairChecks(engine, resend.feed).ProblemWith(resend, baseline);
      if (!problem.empty()) problems.push_back(std::move(problem));
    }
    report.Set("resends", DescribeResends(engine, candidate.resends));
    if (!candidate.resends.empty())
      report.Set("resent_records", rehearsal.ViewOf(candidate.resends.front()).records);
    report.Set("already_delivered", AlreadyPassed(engine, candidate.resends));
  }
  Json remaining = Json::Array();
  for (const detect::Finding& finding : rehearsal.Judge(baseline, comparison.gone).wrong) {
    problems.push_back(
        fmt::format("after the {}, in {}: {}", candidate.kind(), finding.batch, finding.message));
    remaining.Push(ToJson(finding));
  }
  report.Set("findings", std::move(remaining));
  const std::vector<control::Owed> owed = rehearsal.Owed();
  report.Set("backlog", RecordsIn(owed));
  report.Set("backlog_by_product", BacklogByProduct(owed));
  return problems;
}

// What a run's verdict rests on, apart from the batches up to its pin.
std::string Premises(Engine& engine, const Rehearsal& rehearsal) {
  const control::Incident& incident = rehearsal.incident();
  Json premises = Json::Array({engine.ledger.feeds.Get(incident.feed).epoch, incident.episode,
                               incident.began.value, IsOpen(incident.state), rehearsal.HoldsDigest()});
  for (const detect::Finding& finding : rehearsal.findings()) premises.Push(finding.Key());
  for (const control::Batch& resend : rehearsal.candidate().resends)
    premises.Push(static_cast<int>(engine.ledger.batches.Get(resend.sequence).role));
  return premises.Dump();
}

Json ReportOn(Engine& engine, const Rehearsal& rehearsal, detect::Baseline baseline, Sequence pin) {
  Json report = Json::Object({{"incident", rehearsal.incident().name()},
                              {"feed", rehearsal.incident().feed},
                              {"kind", rehearsal.candidate().kind()},
                              {"passed", false},
                              {"sha256", rehearsal.candidate().sha256},
                              {"backlog", 0},
                              {"pin", pin.value},
                              {"batches", rehearsal.batches().size()}});
  std::vector<std::string> problems;
  try {
    problems = Prove(engine, rehearsal, baseline, report);
  } catch (const Error& error) {
    // A broker or an archive that is down says nothing about the candidate.
    const std::optional<repair::Repair>& repair = rehearsal.candidate().repair;
    const bool program = error.code() == ErrorCode::kUnavailable && repair && !repair->programs().empty();
    if (!program && error.code() != ErrorCode::kInvalid) throw;
    problems.emplace_back(error.what());  // A program failed, or the result does not fit the batch's layout.
  }
  report.Set("passed", problems.empty());
  report.Set("problems", problems);
  report.Set("shares_fields_with", EntangledWith(engine, rehearsal));
  return report;
}

control::Incident IncidentToTest(Engine& engine, IncidentId id) {
  control::Incident incident = engine.ledger.incidents.Get(id);
  if (!IsOpen(incident.state)) {
    Fail(ErrorCode::kRefused,
         "incident {0} is {1}, so there is nothing to test. See `weir incident show {0}`", incident.name(),
         Name(incident.state));
  }
  return incident;
}

}  // namespace

store::Lock& ShadowLock(Engine& engine) { return engine.ledger.database.NamedLock("shadow"); }

Json Shadow(Engine& engine, IncidentId id, const Candidate& candidate, const std::string& actor) {
  const std::scoped_lock alone(ShadowLock(engine));
  std::unique_lock deciding(engine.mutex);
  control::Ledger& ledger = engine.ledger;
  const Sequence pin = ledger.batches.End().sequence;
  InspectPending(engine);
  const std::string feed = ledger.incidents.Get(id).feed;
  InspectFeedOrFail(engine, feed);
  const Rehearsal begun(engine, IncidentToTest(engine, id), candidate, pin);
  const std::string premises = Premises(engine, begun);
  detect::Baseline baseline = engine.LoadBaseline(feed);

  // Inspection and delivery go on meanwhile. If that shifts the premises, the run is repeated while they
  // wait.
  deciding.unlock();
  Json report = ReportOn(engine, begun, std::move(baseline), pin);
  deciding.lock();
  control::Incident incident = IncidentToTest(engine, id);
  const Rehearsal rehearsal(engine, incident, candidate, pin);
  if (Premises(engine, rehearsal) != premises)
    report = ReportOn(engine, rehearsal, engine.LoadBaseline(feed), pin);
  const bool passed = report["passed"].AsBool();

  ledger.database.Transaction([&] {
    if (candidate.repair) ledger.repairs.Store(*candidate.repair);
    ledger.evidence.AddTrial({id, incident.episode, candidate.sha256, passed,
                              ledger.feeds.Get(incident.feed).epoch, pin, rehearsal.HoldsDigest(), report});
    if (passed) ledger.incidents.Apply(incident, control::Trigger::kShadowPassed, engine.clock.Now());
    engine.Record(
        {.feed = incident.feed,
         .incident = id,
         .type = passed ? "shadow_passed" : "shadow_failed",
         .actor = actor,
         .message = passed ? fmt::format("The {} {} passed shadow, with a backlog of {}", candidate.kind(),
                                         candidate.sha256.substr(0, 12), report["backlog"].text())
                           : fmt::format("The {} {} failed shadow with {}", candidate.kind(),
                                         candidate.sha256.substr(0, 12),
                                         Count(std::ssize(report["problems"].items()), "problem")),
         .detail = Json::Object({{"sha256", candidate.sha256}, {"backlog", report["backlog"]}})});
  });
  return report;
}

bool Answers(const Batch& resend, const control::Incident& incident) {
  return resend.from <= incident.last_seen && incident.began <= resend.through;
}

std::optional<Candidate> FindResend(Engine& engine, const control::Incident& incident,
                                    const std::string& sha256) {
  std::vector<Batch> offered = engine.ledger.batches.Resends(incident.feed, Batch::Role::kOffered);
  std::reverse(offered.begin(), offered.end());
  const auto has_digest = [&](const Batch& batch) { return batch.sha256 == sha256; };
  Candidate candidate{.sha256 = sha256};
  if (const auto named = std::find_if(offered.begin(), offered.end(), has_digest); named != offered.end()) {
    candidate.resends.push_back(*named);
  } else {
    // One that was approved for another incident may settle this one too.
    const std::vector<Batch> approved = engine.ledger.batches.Resends(incident.feed, Batch::Role::kResend);
    if (std::none_of(approved.begin(), approved.end(), has_digest)) return {};
  }
  for (const Batch& other : offered) {
    const auto overlaps = [&](const Batch& chosen) { return PlacesOverlap(chosen, other); };
    if (Answers(other, incident) &&
        std::none_of(candidate.resends.begin(), candidate.resends.end(), overlaps)) {
      candidate.resends.push_back(other);
    }
  }
  return candidate;
}

std::optional<Batch> ResendCovering(Engine& engine, const control::Incident& incident) {
  std::optional<Batch> covering;
  for (const Batch& resend : engine.ledger.batches.Resends(incident.feed, Batch::Role::kResend)) {
    const bool came_after = resend.arrived >= incident.opened_at;
    if (came_after && resend.from <= incident.began && incident.last_seen <= resend.through)
      covering = resend;
  }
  return covering;
}

control::Incident IncidentForResend(Engine& engine, const Batch& resend, const std::string& actor) {
  const std::scoped_lock lock(engine.mutex);
  InspectFeedOrFail(engine, resend.feed);
  for (const control::Incident& incident : engine.ledger.incidents.Open(resend.feed)) {
    if (Answers(resend, incident)) return incident;
  }
  control::Incident incident{.feed = resend.feed,
                             .began = resend.from,
                             .last_seen = resend.through,
                             .opened_at = engine.clock.Now()};
  engine.ledger.database.Transaction([&] {
    incident = engine.ledger.incidents.Add(incident);
    engine.Record({.feed = resend.feed,
                   .incident = incident.id,
                   .type = "opened",
                   .actor = actor,
                   .message = fmt::format("{} is offered as a resend. Nothing is held", resend.name),
                   .detail = Json::Object({{"held", Json::Array()}})});
  });
  return incident;
}

std::vector<std::string> AlreadyPassed(Engine& engine, const std::vector<Batch>& resends) {
  std::vector<std::string> passed;
  for (const ProductOptions& product : engine.options.products) {
    const control::Product position = engine.ledger.products.Get(product.name);
    const auto has_original = [&](const Batch& resend) {
      return product.Reads(resend.feed) && position.On(resend.feed).Furthest() >= resend.from;
    };
    if (std::any_of(resends.begin(), resends.end(), has_original)) passed.push_back(product.name);
  }
  return passed;
}

}  // namespace weir::flow
