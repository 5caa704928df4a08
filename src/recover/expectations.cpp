#include "recover/expectations.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "cluster/placement.h"
#include "contain/snoozing.h"
#include "detect/privacy.h"
#include "recover/release.h"
#include "recover/shadow/shadow.h"

namespace weir::recover {
namespace {

using control::EventType;
using control::Expectation;

void RecordAbout(control::Tables& tables, const Expectation& expectation, EventType type,
                 const std::string& actor, std::string message, IncidentId incident = {}) {
  tables.Record({.feed = expectation.feed,
                 .incident = incident,
                 .type = type,
                 .actor = actor,
                 .message = std::move(message),
                 .detail = control::details::Reply{Json::Object(
                     {{"expectation", std::to_string(expectation.id)}, {"sha256", expectation.sha256}})}});
}

Expectation PendingOne(control::Tables& tables, const std::string& id) {
  Expectation expectation = tables.expectations.Get(id);
  if (!expectation.pending())
    Fail(ErrorCode::kRefused, "expectation {} is {}, so nothing was changed", id, Name(expectation.state));
  return expectation;
}

// A program, or a step about the layout, names no fields. Shadow alone can tell what it mends.
bool IsFor(const repair::Repair& repair, const detect::Finding& finding) {
  if (finding.subject == contain::kContainedByHand) return false;
  const std::vector<repair::StepOutline> steps = repair.Outline();
  if (std::ranges::any_of(steps, [&](const repair::StepOutline& step) {
        return step.kind == "program" || (!finding.field && step.writes.empty());
      }))
    return true;
  return std::ranges::any_of(ScopeOf({finding}).fields,
                             [&](const FieldPath& field) { return OverlapsAny(repair.Touches(), field); });
}

// Returns why it does not apply, in words that may leave in an alert. Empty if it has released the incident.
std::string TryOn(const inspect::Deps& deps, const Expectation& expectation, const repair::Repair& repair,
                  const control::Incident& incident) {
  const std::vector<detect::Finding> findings = Plain(deps.tables.findings.Of(incident));
  for (const detect::Finding& finding : findings) {
    if (!IsFor(repair, finding)) return "more has changed: " + detect::ForOutside(finding).message;
  }
  const control::ShadowResult result =
      Shadow(deps, incident.id, {.sha256 = expectation.sha256, .repair = repair}, "");
  if (!result.passed) return "its repair failed shadow";
  if (result.backlog > expectation.budget) {
    return fmt::format("the backlog is {} and its budget only {}",
                       Count(result.backlog, "delivery", "deliveries"), expectation.budget);
  }
  Approve(deps, {incident.id, expectation.sha256, expectation.budget, expectation.approved_by,
                 std::to_string(expectation.id)});
  return "";
}

bool Meets(const inspect::Deps& deps, const Expectation& expectation, const control::Incident& incident) {
  std::string miss;
  try {
    const repair::Repair repair = deps.tables.repairs.Load(expectation.sha256);
    const auto is_for = [&](const control::StoredFinding& stored) { return IsFor(repair, stored.finding); };
    if (std::ranges::any_of(deps.tables.findings.Of(incident), is_for)) {
      miss = TryOn(deps, expectation, repair, incident);
      if (miss.empty()) return true;
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kIo) throw;
    miss = detect::StallForOutside(error.what());
  }
  deps.locks.Decide([&] {
    deps.tables.expectations.NoteTried(expectation, incident);
    if (miss.empty()) return;
    RecordAbout(deps.tables, expectation, EventType::kExpectationMissed, "",
                fmt::format("Expectation {} was not applied, because {}", expectation.id, miss), incident.id);
  });
  return false;
}

}  // namespace

Expectation Expect(const inspect::Deps& deps, const std::string& feed, const repair::Repair& repair,
                   const std::string& reason, const std::string& by) {
  if (Trim(reason).empty()) Fail(ErrorCode::kInvalid, "give a reason; it goes in the audit trail");
  if (repair.Outline().empty()) Fail(ErrorCode::kInvalid, "that repair has no steps");
  const std::scoped_lock alone(deps.locks.Shadow(feed));
  const std::vector<std::string> problems =
      repair.RunExamples({&deps.files, JoinPath(deps.options.state.shadow(feed), "examples")});
  if (!problems.empty())
    Fail(ErrorCode::kRefused, "that repair fails its own examples: {}", problems.front());
  Expectation expectation{
      .feed = feed, .sha256 = repair.sha256(), .reason = reason, .by = by, .at = deps.clock.Now()};
  deps.locks.Decide([&] {
    for (const Expectation& known : deps.tables.expectations.Of(feed)) {
      if (!known.pending() || known.sha256 != repair.sha256()) continue;
      expectation = known;
      return;
    }
    deps.tables.repairs.Store(repair);
    deps.tables.expectations.Save(expectation);
    RecordAbout(deps.tables, expectation, EventType::kExpected, by,
                fmt::format("Expects a change of {}, as expectation {} with the repair {:.12}: {}", feed,
                            expectation.id, expectation.sha256, reason));
  });
  return expectation;
}

Expectation ApproveExpectation(const contain::Deps& deps, const std::string& id, const std::string& sha256,
                               int64_t budget, const std::string& by) {
  Expectation expectation;
  deps.locks.Decide([&] {
    expectation = PendingOne(deps.tables, id);
    if (sha256 != expectation.sha256) {
      Fail(ErrorCode::kRefused,
           "approval refused: that is not the whole SHA-256 of the repair of expectation {0}. Nothing was "
           "changed. Next: weir expectation show {0}",
           id);
    }
    expectation.state = Expectation::State::kApproved;
    expectation.approved_by = by;
    expectation.approved_at = deps.clock.Now();
    expectation.budget = budget;
    deps.tables.expectations.Save(expectation);
    deps.tables.expectations.ForgetTries(expectation);
    RecordAbout(deps.tables, expectation, EventType::kExpectationApproved, by,
                fmt::format("Approved the repair {} of expectation {} beforehand, with a budget of {}",
                            sha256, id, budget));
  });
  return expectation;
}

Expectation WithdrawExpectation(const contain::Deps& deps, const std::string& id, const std::string& reason,
                                const std::string& by) {
  if (Trim(reason).empty()) Fail(ErrorCode::kInvalid, "give a reason; it goes in the audit trail");
  Expectation expectation;
  deps.locks.Decide([&] {
    expectation = PendingOne(deps.tables, id);
    expectation.state = Expectation::State::kWithdrawn;
    deps.tables.expectations.Save(expectation);
    RecordAbout(deps.tables, expectation, EventType::kExpectationWithdrawn, by,
                fmt::format("Withdrew expectation {}: {}", id, reason));
  });
  return expectation;
}

std::vector<Expectation> MeetExpectations(const inspect::Deps& deps, const std::string& feed) {
  std::set<std::string> feeds;
  for (const Expectation& expectation : deps.tables.expectations.Approved(feed)) {
    if (deps.options.FindFeed(expectation.feed) != nullptr) feeds.insert(expectation.feed);
  }
  std::vector<Expectation> met;
  for (const std::string& one : feeds) {
    if (deps.tables.incidents.Open(one).empty() ||
        !cluster::ReadsHere(deps.files, deps.options, deps.tables, deps.options.Feed(one)))
      continue;
    const std::scoped_lock alone(deps.locks.Expectations(one));
    for (const control::Incident& incident : deps.tables.incidents.Open(one)) {
      for (const Expectation& expectation : deps.tables.expectations.YetToTry(incident)) {
        if (!Meets(deps, expectation, incident)) continue;
        met.push_back(expectation);
        break;
      }
    }
  }
  return met;
}

}  // namespace weir::recover
