#include "base/error.h"
#include "inspect/inspection.h"
#include "recover/shadow/resends.h"
#include "recover/shadow/shadow.h"
#include "report/findings.h"
#include "report/foresight.h"
#include "report/incidents.h"
#include "service/init.h"
#include "service/outcome.h"
#include "service/task.h"
#include "service/workspace.h"
#include "sources/kafka/past_batches.h"
#include "sources/kafka/reader.h"
#include "sources/runner.h"
#include "time/zone.h"

namespace weir::service {
namespace {

using ParameterType = Parameter::Type;

// Adds who is held among the readers of these feeds, and the incidents that are open on them.
void AddHolds(Json& result, const config::Options& options, control::Tables& tables,
              const std::vector<std::string>& feeds) {
  std::vector<std::string> held;
  std::map<IncidentId, control::Incident> incidents;
  for (const std::string& feed : feeds) {
    for (const control::Incident& incident : tables.incidents.Open(feed)) incidents[incident.id] = incident;
  }
  for (const config::ProductOptions& product : options.products) {
    if (std::none_of(feeds.begin(), feeds.end(),
                     [&](const std::string& feed) { return product.Reads(feed); }))
      continue;
    const std::vector<control::Hold> holds = tables.incidents.EnforcedHolds(product.name);
    if (!holds.empty()) held.push_back(product.name);
    for (const control::Hold& hold : holds) incidents[hold.incident] = tables.incidents.Get(hold.incident);
  }
  result.Set("held", held);
  Json& listed = result.Set("incidents", Json::Array());
  for (const auto& [id, incident] : incidents)
    listed.Push(report::IncidentSummary(options, tables, incident));
}

// Those stored since `after`, since under `serve` another thread may have done the inspecting.
void AddFindingsSince(Json& result, Workspace& workspace, const std::string& feed, int64_t after) {
  const std::vector<control::StoredFinding> found = workspace.tables().findings.Since(feed, after);
  result.Set("findings", report::Discretion(workspace.options(), workspace.tables()).Report(found));
  Json& met = result.Set("expectations", Json::Array());
  if (found.empty()) return;
  for (const control::Expectation& expectation : workspace.tables().expectations.Of(feed)) {
    if (expectation.incident &&
        std::ranges::count(found, expectation.incident, &control::StoredFinding::incident) != 0)
      met.Push(report::ExpectationReport(workspace.tables(), expectation));
  }
}

Json OfferResend(const Call& call, const control::Batch& resend) {
  Workspace& workspace = call.workspace;
  if (resend.role != control::Batch::Role::kOffered) return nullptr;
  const control::Incident incident =
      recover::IncidentForResend(workspace.for_inspect(), resend, call.caller.name);
  Json report = ToJson(recover::Shadow(workspace.for_inspect(), incident.id,
                                       *recover::FindResend(workspace.tables(), incident, resend.sha256),
                                       call.caller.name));
  report.Set("next", report::NextCommand(workspace.tables(), workspace.tables().incidents.Get(incident.id)));
  return report;
}

Json IngestThroughTopic(const Call& call, const config::FeedOptions& feed) {
  Workspace& workspace = call.workspace;
  const int64_t last_finding = workspace.tables().findings.LastId();
  std::vector<std::string> warnings = RunTasks(workspace, Task::Phase::kPrepare);
  const sources::Produced produced = workspace.topic_producer().Send(
      {.feed = feed.name, .name = call.Text("name"), .bytes = call.body, .replaces = call.Text("replaces")});
  if (!workspace.serving()) sources::CatchUpWithTopic(workspace.for_sources(), feed);
  if (!sources::AwaitTopic(
          workspace.tables(), feed,
          workspace.serving() ? feed.topic->connection.timeout + feed.topic->linger : Duration(0)))
    warnings.push_back(fmt::format("{} has the records, and Weir has yet to read them. See `weir status`",
                                   feed.topic->topic));

  Json result = Json::Object({{"feed", feed.name},
                              {"batch", produced.name},
                              {"topic", feed.topic->topic},
                              {"repeated", produced.repeated},
                              {"sha256", produced.sha256},
                              {"records", produced.records},
                              {"unreadable", 0},
                              {"warnings", warnings}});
  AdvanceInto(result, workspace, feed.name);
  AddFindingsSince(result, workspace, feed.name, last_finding);
  if (const std::string stalled = workspace.tables().feeds.Get(feed.name).stalled; !stalled.empty())
    result.Set("stalled", stalled);
  AddHolds(result, workspace.options(), workspace.tables(), {feed.name});
  return result;
}

Json Ingest(const Call& call) {
  Workspace& workspace = call.workspace;
  const std::string& feed = call.Text("feed");
  if (workspace.options().Feed(feed).topic) return IngestThroughTopic(call, workspace.options().Feed(feed));
  const int64_t last_finding = workspace.tables().findings.LastId();
  const ingest::Landed landed = workspace.intake()
                                    .Land({{.feed = feed,
                                            .name = call.Text("name"),
                                            .bytes = call.body,
                                            .replaces = call.Text("replaces")}})
                                    .front();

  Json result = Json::Object({{"feed", feed},
                              {"batch", landed.batch.name},
                              {"repeated", landed.repeated},
                              {"sha256", landed.batch.sha256}});
  result.Set("warnings", RunTasks(workspace, Task::Phase::kPrepare));
  AdvanceInto(result, workspace, feed);
  const control::Batch batch = workspace.tables().batches.Get(landed.batch.sequence);
  const Json shadow = call.Text("replaces").empty() ? Json() : OfferResend(call, batch);
  result.Set("records", landed.repeated ? 0 : shadow["resent_records"].IntOr(batch.records));
  result.Set("unreadable", landed.repeated ? 0 : batch.unreadable);
  AddFindingsSince(result, workspace, feed, last_finding);
  if (!shadow.is_null()) result.Set("shadow", shadow);
  if (const std::string stalled = workspace.tables().feeds.Get(feed).stalled; !stalled.empty())
    result.Set("stalled", stalled);
  AddHolds(result, workspace.options(), workspace.tables(), {feed});
  return result;
}

Json Check(const Call& call) {
  Workspace& workspace = call.workspace;
  const std::optional<Time> now =
      call.Text("now").empty() ? workspace.clock().Now() : ParseTimeInZone(call.Text("now"));
  if (!now)
    Fail(ErrorCode::kInvalid, "--now takes a time such as 2026-01-31T06:00:00Z, not '{}'", call.Text("now"));
  const int64_t last_finding = workspace.tables().findings.LastId();
  if (!call.Text("now").empty() && !workspace.serving()) workspace.SetTimeForTasks(*now);
  std::vector<std::string> warnings = RunTasks(workspace, Task::Phase::kPrepare);
  for (std::string& warning : RunTasks(workspace, Task::Phase::kCollect))
    warnings.push_back(std::move(warning));

  Json result = Json::Object({{"now", FormatTime(*now)}, {"warnings", warnings}});
  AdvanceInto(result, workspace);
  for (const std::string& warning : RunTasks(workspace, Task::Phase::kReview))
    result.Find("warnings")->Push(warning);
  std::vector<std::string> feeds;
  for (const config::FeedOptions& feed : workspace.options().feeds) {
    const bool waited = workspace.tables().waits.AnyOn(feed.name);
    inspect::CheckClock(workspace.for_inspect(), feed.name, *now);
    if (waited) AdvanceInto(result, workspace);
    feeds.push_back(feed.name);
  }
  AddFindingsSince(result, workspace, "", last_finding);
  AddHolds(result, workspace.options(), workspace.tables(), feeds);
  return result;
}

Json LearnHistory(const Call& call) {
  Workspace& workspace = call.workspace;
  const std::string& feed = workspace.options().Feed(call.Text("feed")).name;
  const std::vector<std::string> paths = call.arguments["paths"].AsStrings();
  config::FeedOptions options = workspace.options().Feed(feed);
  const std::vector<record::BatchFile> history =
      paths.empty() ? sources::HistoryOfSource(workspace.for_sources(), options)
                    : record::ListBatchFiles(workspace.files(), paths);
  if (paths.empty() && history.empty() && !options.topic)
    Fail(ErrorCode::kInvalid, "name the files to learn from, as in `weir learn {} history/`", feed);
  options.read = record::AsFormerlyRead(options.read, workspace.tables().feeds.FormerReading(feed));
  record::RequireReadable(workspace.files(), history, options.read);
  const bool reset = call.arguments["reset"].BoolOr(false);
  const inspect::Learned learned =
      paths.empty() && options.topic
          ? inspect::Learn(workspace.for_inspect(), feed,
                           sources::PastBatchesOfTopic(workspace.options().Feed(feed)), reset)
          : inspect::Learn(workspace.for_inspect(), feed, history, reset);
  return Json::Object(
      {{"feed", feed},
       {"batches", learned.batches},
       {"records", learned.records},
       {"skipped", learned.skipped},
       {"findings", FindingsJson(learned.findings)},
       {"not_adopted", FindingsJson(learned.not_adopted)},
       {"proposed_rules", ProposeRules(workspace.files(), history, options)},
       {"topic",
        workspace.options().Feed(feed).topic ? Json(workspace.options().Feed(feed).topic->topic) : Json()},
       {"fetched", static_cast<bool>(options.setting["source"])},
       {"learning", workspace.tables().feeds.Get(feed).summary["learning"]}});
}

const OperationRegistration kIngestOperations{
    {.name = "ingest",
     .summary = "Land one file, inspect it whole, and deliver it to the open products",
     .role = Role::kIngest,
     .route = "POST /v1/feeds/{feed}/batches",
     .parameters = {{"feed", "The feed", ParameterType::kText, true},
                    {"name", "The batch's name. The same name and bytes land once"},
                    {"replaces", "Offers it as a resend of this batch, or of FIRST..LAST"}},
     .run = Ingest,
     .takes_body = true},
    {.name = "check",
     .summary = "Run the checks that the clock drives, and catch up on deliveries and alerts",
     .role = Role::kOperate,
     .route = "POST /v1/check",
     .parameters = {{"now", "Judge lateness as of this time"}},
     .run = Check},
    {.name = "learn",
     .summary = "Build a feed's baseline from files on this machine",
     .role = Role::kLocal,
     .route = "POST /v1/feeds/{feed}/learn",
     .parameters = {{"feed", "The feed", ParameterType::kText, true},
                    {"paths", "Files and folders; without any, what a Kafka or table source has",
                     ParameterType::kList},
                    {"reset", "Forget what was learned before", ParameterType::kBool}},
     .run = LearnHistory},
};

}  // namespace
}  // namespace weir::service
