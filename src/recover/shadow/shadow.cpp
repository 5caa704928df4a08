#include "recover/shadow/shadow.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "contain/apply.h"
#include "inspect/inspection.h"
#include "inspect/repair_checks.h"
#include "recover/shadow/comparison.h"
#include "recover/shadow/range.h"
#include "recover/shadow/resends.h"

namespace weir::recover {
namespace {

using control::Batch;

// A held product in the middle of a resend's range could only get some records twice, or the bad ones.
std::vector<std::string> StraddledHolds(control::Tables& tables, const ShadowBacklog& shadow) {
  std::vector<std::string> problems;
  for (const control::Hold& hold : tables.incidents.Holds(shadow.incident().id)) {
    const control::Checkpoint checkpoint = tables.products.Get(hold.product).On(shadow.incident().feed);
    const Sequence reached = checkpoint.Furthest();
    for (const Batch& resend : shadow.candidate().resends) {
      if (!hold.enforced || reached < resend.from || checkpoint.sequence >= resend.through) continue;
      problems.push_back(
          fmt::format("{} already has the batches through {}, which {} would give it again; resend only "
                      "those after that one",
                      hold.product, tables.batches.Get(reached).name, resend.name));
    }
  }
  return problems;
}

// Products that were held from within a batch get only the tail of its resend.
std::vector<std::string> ResendsWithOtherHeads(const view::Deps& deps, const std::vector<Batch>& resends) {
  std::vector<std::string> problems;
  for (const Batch& resend : resends) {
    const std::optional<uint64_t> head = deps.tables.splits.RecordOf(resend.from);
    const auto has_yet_to_pass = [&](const config::ProductOptions* product) {
      return deps.tables.splits.Find(product->name, resend.from) &&
             deps.tables.products.Get(product->name).At(resend.feed) < resend.from;
    };
    if (!head || std::ranges::none_of(deps.options.Readers(resend.feed), has_yet_to_pass)) continue;
    const Batch original = deps.tables.batches.Get(resend.from);
    const std::unique_ptr<repair::Rows> sent = deps.views.Rows(original, {});
    const std::unique_ptr<repair::Rows> resent = deps.views.Rows(resend, {});
    repair::Row again;
    for (repair::Row row; sent->Next(row) && row.index < *head;) {
      if (resent->Next(again) && again.value == row.value) continue;
      problems.push_back(fmt::format(
          "{} must begin with the {} that came before the change in {}, since those were not held",
          resend.name, Count(static_cast<int64_t>(*head), "record"), original.name));
      break;
    }
  }
  return problems;
}

// A corrected file may be shorter than a faulty one, but not by this much unless its size was the fault.
std::vector<std::string> ShortResends(control::Tables& tables, const ShadowBacklog& shadow) {
  const auto about_size = [](const detect::Finding& finding) {
    return finding.kind == detect::Kind::kDuplicates || finding.kind == detect::Kind::kVolumeChanged;
  };
  const bool size_was_wrong = std::any_of(shadow.findings().begin(), shadow.findings().end(), about_size);
  std::vector<std::string> problems;
  for (const Batch& resend : shadow.candidate().resends) {
    const int64_t replaced = tables.batches.Records(resend.feed, {resend.from.value - 1}, resend.through);
    const int64_t records = shadow.ViewOf(resend).records;
    if (records * 2 >= replaced || (size_was_wrong && records > 0)) continue;
    problems.push_back(
        fmt::format("{} has {} in place of {}. To withhold records, write a repair with a `route` step",
                    resend.name, Count(records, "record"), replaced));
  }
  return problems;
}

// The other open incidents that concern one of this one's fields.
std::vector<std::string> EntangledWith(control::Tables& tables, const ShadowBacklog& shadow) {
  std::vector<std::string> others;
  for (const control::Incident& other : tables.incidents.Open(shadow.incident().feed)) {
    const std::vector<FieldPath> mine = shadow.scope().fields;
    const std::vector<FieldPath> theirs = ScopeOf(Plain(tables.findings.Of(other))).fields;
    const bool shared =
        std::find_first_of(mine.begin(), mine.end(), theirs.begin(), theirs.end()) != mine.end();
    if (shared && other.id != shadow.incident().id) others.push_back(other.name());
  }
  return others;
}

std::vector<control::OfferedResend> DescribeResends(control::Batches& batches,
                                                    const std::vector<Batch>& resends) {
  std::vector<control::OfferedResend> described;
  described.reserve(resends.size());
  for (const Batch& resend : resends)
    described.push_back({resend.name, resend.sequence, resend.sha256, batches.Get(resend.from).name,
                         batches.Get(resend.through).name});
  return described;
}

void AddComparison(control::ShadowResult& result, const repair::Repair& repair,
                   const Comparison& comparison) {
  result.steps = repair.DescribeSteps();
  result.examples = repair.example_count();
  result.records = comparison.records;
  result.changed = comparison.changed;
  result.aside = comparison.aside;
  std::vector<std::string>& removes = result.removes.emplace();
  for (const FieldPath& path : comparison.gone) removes.push_back(path.str());
  result.samples = comparison.samples;
  result.evidence = comparison.evidence;
}

// Fills in the result, and returns why the candidate fails.
std::vector<std::string> Prove(const inspect::Deps& deps, ShadowBacklog shadow, detect::Baseline& baseline,
                               control::ShadowResult& result) {
  const Candidate& candidate = shadow.candidate();
  std::vector<std::string> problems = StraddledHolds(deps.tables, shadow);
  Comparison comparison;
  if (candidate.repair) {
    problems = candidate.repair->RunExamples(
        {&deps.files, JoinPath(deps.options.state.shadow(result.feed), "examples")});
    shadow.EndAt(EndOfChange(deps, shadow, baseline));
    if (candidate.through) result.covers_through = deps.tables.batches.Get(*candidate.through).name;
    result.covers_through_sequence = candidate.through;
    comparison = Compare(deps, shadow, baseline);
    if (comparison.changed == 0 && comparison.aside.empty() &&
        std::none_of(shadow.batches().begin(), shadow.batches().end(), [&](const Batch& batch) {
          return shadow.ViewOf(batch).sha256 != deps.views.Current(batch).sha256;
        })) {
      problems.emplace_back("the repair changes nothing in the backlog");
    }
    problems.insert(problems.end(), comparison.problems.begin(), comparison.problems.end());
    AddComparison(result, *candidate.repair, comparison);
  } else {
    for (std::string& problem : ShortResends(deps.tables, shadow)) problems.push_back(std::move(problem));
    std::ranges::move(ResendsWithOtherHeads(deps, candidate.resends), std::back_inserter(problems));
    for (const Batch& resend : candidate.resends) {
      std::string problem = inspect::RepairChecks(deps, resend.feed).ProblemWith(resend, baseline);
      if (!problem.empty()) problems.push_back(std::move(problem));
    }
    result.resends = DescribeResends(deps.tables.batches, candidate.resends);
    if (!candidate.resends.empty()) result.resent_records = shadow.ViewOf(candidate.resends.front()).records;
    result.already_delivered = AlreadyPassed(deps.options, deps.tables, candidate.resends);
  }
  const std::vector<detect::Finding>& remaining =
      result.findings.emplace(shadow.Judge(baseline, comparison.gone).wrong);
  for (const detect::Finding& finding : remaining)
    problems.push_back(
        fmt::format("after the {}, in {}: {}", Name(candidate.kind()), finding.batch, finding.message));

  const std::vector<control::PromisedBatch> promised = shadow.PromisedBatch();
  result.backlog = RecordsIn(promised);
  std::map<std::string, int64_t>& by_product = result.backlog_by_product.emplace();
  for (const control::PromisedBatch& one : promised)
    by_product[one.product] += one.records + one.head_records;
  return problems;
}

// What a run's verdict rests on, apart from the batches up to its pin.
std::string Premises(control::Tables& tables, const ShadowBacklog& shadow) {
  const control::Incident& incident = shadow.incident();
  Json premises = Json::Array({tables.feeds.Get(incident.feed).epoch, incident.episode, incident.began.value,
                               IsOpen(incident.state), incident::HoldsDigest(shadow.holds())});
  for (const detect::Finding& finding : shadow.findings()) premises.Push(finding.Key());
  for (const control::Batch& resend : shadow.candidate().resends)
    premises.Push(static_cast<int>(tables.batches.Get(resend.sequence).role));
  return premises.Dump();
}

control::ShadowResult ResultOf(const inspect::Deps& deps, const ShadowBacklog& shadow,
                               detect::Baseline baseline, Sequence pin) {
  control::ShadowResult result{.incident = shadow.incident().name(),
                               .feed = shadow.incident().feed,
                               .kind = shadow.candidate().kind(),
                               .sha256 = shadow.candidate().sha256,
                               .pin = pin,
                               .batches = shadow.batches().size()};
  try {
    result.problems = Prove(deps, shadow, baseline, result);
  } catch (const Error& error) {
    // A broker or an archive that is down says nothing about the candidate.
    const std::optional<repair::Repair>& repair = shadow.candidate().repair;
    const bool program = error.code() == ErrorCode::kUnavailable && repair && !repair->programs().empty();
    if (!program && error.code() != ErrorCode::kInvalid) throw;
    result.problems.emplace_back(
        error.what());  // A program failed, or the result does not fit the batch's layout.
  }
  result.passed = result.problems.empty();
  result.shares_fields_with = EntangledWith(deps.tables, shadow);
  return result;
}

// A held product's backlog ends at the first batch that is not inspected, on any of its inputs.
void InspectInputsOfHeld(const inspect::Deps& deps, IncidentId incident) {
  std::set<std::string> feeds;
  for (const control::Hold& hold : deps.tables.incidents.Holds(incident)) {
    const config::ProductOptions* product = deps.options.FindProduct(hold.product);
    if (product == nullptr) continue;
    for (const auto& [feed, use] : product->inputs) feeds.insert(feed);
  }
  inspect::InspectFeeds(deps, {feeds.begin(), feeds.end()});
}

control::Incident IncidentToTest(control::Tables& tables, IncidentId id) {
  control::Incident incident = tables.incidents.Get(id);
  if (!IsOpen(incident.state)) {
    Fail(ErrorCode::kRefused,
         "incident {0} is {1}, so there is nothing to test. See `weir incident show {0}`", incident.name(),
         Name(incident.state));
  }
  return incident;
}

}  // namespace

control::ShadowResult Shadow(const inspect::Deps& deps, IncidentId id, const Candidate& candidate,
                             const std::string& actor) {
  control::Tables& tables = deps.tables;
  const std::string feed = tables.incidents.Get(id).feed;
  const std::scoped_lock alone(deps.locks.Shadow(feed));
  const Sequence pin = tables.batches.End().sequence;
  InspectInputsOfHeld(deps, id);
  std::unique_lock deciding = inspect::InspectAndLock(deps, feed);
  inspect::RequireNotStalled(deps.tables, feed);
  const ShadowBacklog begun(deps, IncidentToTest(deps.tables, id), candidate, pin);
  const std::string premises = Premises(deps.tables, begun);
  detect::Baseline baseline = inspect::LoadBaseline(deps.options, tables, feed);

  // The feed's inspection goes on meanwhile. If that shifts the premises, the run is repeated while it waits.
  deciding.unlock();
  control::ShadowResult result = ResultOf(deps, begun, std::move(baseline), pin);
  deciding.lock();
  const ShadowBacklog shadow(deps, IncidentToTest(deps.tables, id), candidate, pin);
  if (Premises(deps.tables, shadow) != premises)
    result = ResultOf(deps, shadow, inspect::LoadBaseline(deps.options, tables, feed), pin);

  deps.locks.Decide([&] {
    if (candidate.repair) tables.repairs.Store(*candidate.repair);
    tables.evidence.AddShadowRun({id, shadow.incident().episode, tables.feeds.Get(feed).epoch,
                                  incident::HoldsDigest(shadow.holds()), result});
    contain::Apply(deps, id, incident::RecordShadow{result}, actor);
  });
  return result;
}

}  // namespace weir::recover
