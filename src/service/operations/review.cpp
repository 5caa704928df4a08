#include "report/review.h"

#include "base/error.h"
#include "report/findings.h"
#include "service/outcome.h"
#include "service/task.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

Json MarkFinding(const Call& call) {
  Workspace& workspace = call.workspace;
  control::StoredFinding stored = workspace.tables().findings.Get(call.Text("id"));
  stored.mark = control::ParseMark(call.Text("as"));
  if (stored.mark == control::Mark::kNone)
    Fail(ErrorCode::kInvalid, "a finding is marked as useful or as noise, not as '{}'", call.Text("as"));
  if (!stored.incident && stored.finding.severity == detect::Severity::kInfo)
    Fail(ErrorCode::kRefused, "finding {} is only a note, which alerted nobody", stored.id);
  workspace.locks().Decide([&] {
    workspace.tables().findings.SetMark(stored.id, stored.mark);
    workspace.tables().Record(
        {.feed = stored.feed,
         .type = control::EventType::kMarked,
         .actor = call.caller.name,
         .message = fmt::format("Marked finding {} as {}", stored.id, Name(stored.mark))});
  });
  return report::Discretion(workspace.options(), workspace.tables()).Report({stored}).At(0);
}

Json Review(const Call& call) {
  Workspace& workspace = call.workspace;
  const std::string& only = FeedIfAny(call);
  Json feeds = Json::Array();
  for (const config::FeedOptions& feed : workspace.options().feeds) {
    if (only.empty() || feed.name == only)
      feeds.Push(report::FeedReview(workspace.for_view(), feed, workspace.clock().Now()));
  }
  return Json::Object({{"feeds", feeds}});
}

// Notes when each feed's observe mode began, and tells of it once it has lasted a week.
void FollowObservations(const TaskRun& run) {
  Workspace& workspace = run.workspace;
  control::Tables& tables = workspace.tables();
  const Time now = workspace.TimeForTasks();
  const std::map<std::string, control::Observation> stored = tables.observations.All();
  for (const config::FeedOptions& feed : workspace.options().feeds) {
    std::optional<control::Observation> observation =
        report::ObservationOf(workspace.for_view(), feed, stored, workspace.clock().Now());
    if (!observation) continue;
    const bool is_due = observation->observing && !observation->told &&
                        report::DaysObserved(tables, feed.name, *observation, now) >= report::kDaysToObserve;
    const auto known = stored.find(feed.name);
    if (!is_due && known != stored.end() && known->second.observing == observation->observing) continue;
    observation->told = is_due;
    workspace.locks().Decide([&] {
      tables.observations.Set(feed.name, *observation);
      if (!is_due) return;
      const Json week = report::FeedReview(workspace.for_view(), feed, now)["observed"];
      tables.Record({.feed = feed.name,
                     .type = control::EventType::kWeekObserved,
                     .message = week["verdict"].text(),
                     .detail = control::details::Reply{week}});
    });
  }
}

const OperationRegistration kReviewOperations{
    {.name = "mark",
     .summary = "Say whether a warning, or an incident's finding, was useful or noise",
     .role = Role::kOperate,
     .route = "POST /v1/findings/{id}/mark",
     .parameters = {{"id", "The finding", Parameter::Type::kText, true},
                    {"as", "`useful` or `noise`", Parameter::Type::kText, true}},
     .run = MarkFinding},
    {.name = "review",
     .summary = "How often Weir was right about each feed, and whether an observed one is ready for enforce",
     .role = Role::kRead,
     .route = "GET /v1/review",
     .parameters = {{"feed", "Only this feed"}},
     .run = Review},
};

const TaskRegistration kObservationsTask({.name = "observations",
                                          .phase = Task::Phase::kFollowUp,
                                          .pause = std::chrono::seconds(5),
                                          .run = FollowObservations});

}  // namespace
}  // namespace weir::service
