#include "report/status.h"
#include "base/error.h"
#include "base/text.h"
#include "report/aside.h"
#include "report/findings.h"
#include "report/gate.h"
#include "report/review.h"
#include "service/outcome.h"
#include "service/serve/cluster_report.h"
#include "service/topics/watching.h"
#include "service/workspace.h"
#include "upkeep/archiver.h"

namespace weir::service {
namespace {

const Parameter kLimitParameter{"limit", "How many at most", Parameter::Type::kInteger};

Json Gate(const Call& call) {
  Workspace& workspace = call.workspace;
  const config::ProductOptions& product = workspace.options().Product(call.Text("product"));
  const std::optional<Duration> fresh = ParseDuration(call.Text("fresh"));
  if (!fresh && !call.arguments["fresh"].is_null()) {
    Fail(ErrorCode::kInvalid, "--fresh takes a duration such as 6h or 1d, not '{}'", call.Text("fresh"));
  }
  return report::GateReport(workspace.for_view(), product, workspace.clock().Now(), fresh);
}

// The feeds in observe mode, with the days that they have been.
Json ObservedFeeds(Workspace& workspace) {
  const Time now = workspace.clock().Now();
  const std::map<std::string, control::Observation> stored = workspace.tables().observations.All();
  Json observed = Json::Array();
  for (const config::FeedOptions& feed : workspace.options().feeds) {
    const auto observation = report::ObservationOf(workspace.for_view(), feed, stored, now);
    if (!observation || !observation->observing) continue;
    const int64_t days = report::DaysObserved(workspace.tables(), feed.name, *observation, now);
    observed.Push(
        Json::Object({{"feed", feed.name}, {"days", days}, {"reviewable", days >= report::kDaysToObserve}}));
  }
  return observed;
}

Json Status(const Call& call) {
  Json status = report::StatusReport(call.workspace.for_view(), call.workspace.clock().Now());
  status.Set("outside", Run(call.workspace, "outside", Json::Object(), call.caller));
  status.Set("observed", ObservedFeeds(call.workspace));
  status.Set("topics", WatchedTopics(call.workspace));
  status.Set("archive", upkeep::ArchiveReport(call.workspace.options(), call.workspace.tables()));
  status.Set("workers", WorkersReport(call.workspace));
  status.Set("configuration_in_force",
             cluster::IsInForce(call.workspace.tables(), call.workspace.config().digest));
  return status;
}

Json ShowFeed(const Call& call) {
  Workspace& workspace = call.workspace;
  const config::FeedOptions& feed = workspace.options().Feed(call.Text("feed"));
  Json report = report::FeedReport(workspace.tables(), feed, workspace.clock().Now());
  Json batches = Json::Array();
  for (const control::Batch& batch :
       workspace.tables().batches.Latest(feed.name, call.arguments["limit"].IntOr(10))) {
    batches.Push(report::BatchReport(batch));
  }
  report.Set("batches", std::move(batches));
  report.Set("baseline",
             inspect::LoadBaseline(workspace.options(), workspace.tables(), feed.name).Describe());
  return report;
}

Json ListFindings(const Call& call) {
  Workspace& workspace = call.workspace;
  const std::vector<control::StoredFinding> findings = workspace.tables().findings.Recent(
      FeedIfAny(call), call.arguments["limit"].IntOr(50), ParseInt(call.Text("before")).value_or(INT64_MAX));
  return Json::Object(
      {{"findings", report::Discretion(workspace.options(), workspace.tables()).Report(findings)}});
}

Json ListEvents(const Call& call) {
  control::Tables& tables = call.workspace.tables();
  const int64_t limit = call.arguments["limit"].IntOr(100);
  const std::vector<control::Event> events =
      tables.events.After(ParseInt(call.Text("after")).value_or(tables.events.LastId() - limit), limit);
  return Json::Object({{"events", report::Discretion(call.workspace.options(), tables).Report(events)}});
}

const OperationRegistration kStatusOperations{
    {.name = "status",
     .summary = "Gates, backlogs, incidents and feeds",
     .role = Role::kRead,
     .route = "GET /v1/status",
     .run = Status},
    {.name = "gate",
     .summary = "Whether a product may run",
     .role = Role::kRead,
     .route = "GET /v1/products/{product}/gate",
     .parameters = {{"product", "The product", Parameter::Type::kText, true},
                    {"fresh", "Also require that each input was inspected this recently, as in 1d"}},
     .run = Gate},
    {.name = "feed.show",
     .summary = "A feed's latest batches and its baseline",
     .role = Role::kRead,
     .route = "GET /v1/feeds/{feed}",
     .parameters = {kFeedParameter, kLimitParameter},
     .run = ShowFeed},
    {.name = "feed.aside",
     .summary = "The records that were set aside, with reasons",
     .role = Role::kRead,
     .route = "GET /v1/feeds/{feed}/aside",
     .parameters = {kFeedParameter, {"stream", "Only this side stream"}, kLimitParameter},
     .run =
         [](const Call& call) {
           return report::AsideRecords(call.workspace.for_view(), call.Text("feed"), call.Text("stream"),
                                       call.arguments["limit"].IntOr(100));
         }},
    {.name = "findings",
     .summary = "Findings of every severity, newest first",
     .role = Role::kRead,
     .route = "GET /v1/findings",
     .parameters = {{"feed", "Only this feed's"}, {"before", "Only those with a lower id"}, kLimitParameter},
     .run = ListFindings},
    {.name = "audit",
     .summary = "The audit trail, oldest first",
     .role = Role::kRead,
     .route = "GET /v1/audit",
     .parameters = {{"after", "Start after this id, instead of with the latest"}, kLimitParameter},
     .run = ListEvents},
};

}  // namespace
}  // namespace weir::service
