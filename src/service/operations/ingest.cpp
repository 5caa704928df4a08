#include "base/error.h"
#include "flow/inspection.h"
#include "flow/kafka/topic_history.h"
#include "flow/kafka/topic_options.h"
#include "flow/kafka/topic_reader.h"
#include "flow/reports.h"
#include "flow/shadow/shadow.h"
#include "service/as_of.h"
#include "service/init.h"
#include "service/outcome.h"
#include "service/task.h"
#include "service/topic_input.h"
#include "service/workspace.h"
#include "time/zone.h"

namespace weir::service {
namespace {

using ParameterType = Parameter::Type;

// Adds who is held among the readers of these feeds, and the incidents that are open on them.
void AddHolds(Json& result, flow::Engine& engine, const std::vector<std::string>& feeds) {
  std::vector<std::string> held;
  std::map<IncidentId, control::Incident> incidents;
  for (const std::string& feed : feeds) {
    for (const control::Incident& incident : engine.ledger.incidents.Open(feed))
      incidents[incident.id] = incident;
  }
  for (const flow::ProductOptions& product : engine.options.products) {
    if (std::none_of(feeds.begin(), feeds.end(),
                     [&](const std::string& feed) { return product.Reads(feed); }))
      continue;
    const std::vector<control::Hold> holds = engine.ledger.incidents.EnforcedHolds(product.name);
    if (!holds.empty()) held.push_back(product.name);
    for (const control::Hold& hold : holds)
      incidents[hold.incident] = engine.ledger.incidents.Get(hold.incident);
  }
  result.Set("held", held);
  Json& listed = result.Set("incidents", Json::Array());
  for (const auto& [id, incident] : incidents) listed.Push(flow::IncidentSummary(engine, incident));
}

// Those stored since `after`, since under `serve` another thread may have done the inspecting.
Json FindingsSince(control::Ledger& ledger, const std::string& feed, int64_t after) {
  Json findings = Json::Array();
  for (const control::StoredFinding& stored : ledger.findings.Since(feed, after))
    findings.Push(flow::FindingReport(stored));
  return findings;
}

Json OfferResend(const Call& call, const control::Batch& resend) {
  flow::Engine& engine = call.workspace.engine();
  if (resend.role != control::Batch::Role::kOffered) return nullptr;
  const control::Incident incident = flow::IncidentForResend(engine, resend, call.caller.name);
  Json report =
      flow::Shadow(engine, incident.id, *flow::FindResend(engine, incident, resend.sha256), call.caller.name);
  report.Set("next", flow::NextCommand(engine, engine.ledger.incidents.Get(incident.id)));
  return report;
}

Json IngestThroughTopic(const Call& call, const flow::FeedOptions& feed) {
  flow::Engine& engine = call.workspace.engine();
  const int64_t last_finding = engine.ledger.findings.LastId();
  std::vector<std::string> warnings = RunTasks(call.workspace, Task::Phase::kPrepare);
  const flow::Produced produced = call.workspace.Part<TopicInput>().door.Send(
      {.feed = feed.name, .name = call.Text("name"), .bytes = call.body, .replaces = call.Text("replaces")});
  if (!call.workspace.Part<Serving>().on) flow::CatchUpWithTopic(engine, feed);
  if (!flow::AwaitTopic(engine, feed,
                        call.workspace.Part<Serving>().on
                            ? feed.topic->connection.timeout + feed.topic->linger
                            : Duration(0)))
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
  AdvanceInto(result, call.workspace);
  result.Set("findings", FindingsSince(engine.ledger, feed.name, last_finding));
  if (const std::string stalled = engine.ledger.feeds.Get(feed.name).stalled; !stalled.empty())
    result.Set("stalled", stalled);
  AddHolds(result, engine, {feed.name});
  return result;
}

Json Ingest(const Call& call) {
  flow::Engine& engine = call.workspace.engine();
  const std::string& feed = call.Text("feed");
  if (engine.options.Feed(feed).topic) return IngestThroughTopic(call, engine.options.Feed(feed));
  const int64_t last_finding = engine.ledger.findings.LastId();
  const flow::Landed landed = engine.intake
                                  .Land({{.feed = feed,
                                          .name = call.Text("name"),
                                          .bytes = call.body,
                                          .replaces = call.Text("replaces")}})
                                  .front();

  Json result = Json::Object({{"feed", feed},
                              {"batch", landed.batch.name},
                              {"repeated", landed.repeated},
                              {"sha256", landed.batch.sha256}});
  result.Set("warnings", RunTasks(call.workspace, Task::Phase::kPrepare));
  AdvanceInto(result, call.workspace);
  const control::Batch batch = engine.ledger.batches.Get(landed.batch.sequence);
  const Json shadow = call.Text("replaces").empty() ? Json() : OfferResend(call, batch);
  result.Set("records", landed.repeated ? 0 : shadow["resent_records"].IntOr(batch.records));
  result.Set("unreadable", landed.repeated ? 0 : batch.unreadable);
  result.Set("findings", FindingsSince(engine.ledger, feed, last_finding));
  if (!shadow.is_null()) result.Set("shadow", shadow);
  if (const std::string stalled = engine.ledger.feeds.Get(feed).stalled; !stalled.empty())
    result.Set("stalled", stalled);
  AddHolds(result, engine, {feed});
  return result;
}

Json Check(const Call& call) {
  flow::Engine& engine = call.workspace.engine();
  const std::optional<Time> now =
      call.Text("now").empty() ? engine.clock.Now() : ParseTimeInZone(call.Text("now"));
  if (!now)
    Fail(ErrorCode::kInvalid, "--now takes a time such as 2026-01-31T06:00:00Z, not '{}'", call.Text("now"));
  const int64_t last_finding = engine.ledger.findings.LastId();
  if (!call.Text("now").empty() && !call.workspace.Part<Serving>().on) call.workspace.Part<AsOf>().time = now;
  std::vector<std::string> warnings = RunTasks(call.workspace, Task::Phase::kPrepare);
  for (std::string& warning : RunTasks(call.workspace, Task::Phase::kCollect))
    warnings.push_back(std::move(warning));

  Json result = Json::Object({{"now", FormatTime(*now)}, {"warnings", warnings}});
  AdvanceInto(result, call.workspace);
  for (const std::string& warning : RunTasks(call.workspace, Task::Phase::kReview))
    result.Find("warnings")->Push(warning);
  std::vector<std::string> feeds;
  for (const flow::FeedOptions& feed : engine.options.feeds) {
    flow::CheckClock(engine, feed.name, *now);
    feeds.push_back(feed.name);
  }
  result.Set("findings", FindingsSince(engine.ledger, "", last_finding));
  AddHolds(result, engine, feeds);
  return result;
}

Json LearnHistory(const Call& call) {
  flow::Engine& engine = call.workspace.engine();
  const std::string& feed = engine.options.Feed(call.Text("feed")).name;
  const std::vector<std::string> paths = call.arguments["paths"].AsStrings();
  if (paths.empty() && !engine.options.Feed(feed).topic)
    Fail(ErrorCode::kInvalid, "name the files to learn from, as in `weir learn {} history/`", feed);
  const std::vector<record::BatchFile> history = record::ListBatchFiles(engine.files, paths);
  const bool reset = call.arguments["reset"].BoolOr(false);
  const flow::Learned learned =
      paths.empty() ? flow::Learn(engine, feed, flow::LessonsOfTopic(engine.options.Feed(feed)), reset)
                    : flow::Learn(engine, feed, history, reset);
  return Json::Object(
      {{"feed", feed},
       {"batches", learned.batches},
       {"records", learned.records},
       {"skipped", learned.skipped},
       {"findings", FindingsJson(learned.findings)},
       {"proposed_rules", ProposeRules(engine.files, history, engine.options.Feed(feed))},
       {"topic", engine.options.Feed(feed).topic ? Json(engine.options.Feed(feed).topic->topic) : Json()},
       {"learning", engine.ledger.feeds.Get(feed).summary["learning"]}});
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
                    {"paths", "Files and folders; without any, a Kafka feed's latest messages",
                     ParameterType::kList},
                    {"reset", "Forget what was learned before", ParameterType::kBool}},
     .run = LearnHistory},
};

}  // namespace
}  // namespace weir::service
