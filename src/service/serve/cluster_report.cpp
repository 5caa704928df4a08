#include "service/serve/cluster_report.h"

#include "base/error.h"
#include "base/text.h"
#include "cluster/placement.h"
#include "cluster/roster.h"
#include "config/topic_options.h"
#include "service/connections/doctor.h"

namespace weir::service {
namespace {

std::string CheckControlDatabase(store::Database& database) {
  database.Transaction([] {});
  const store::Row server =
      database
          .Query(
              "SELECT split_part(current_setting('server_version'), ' ', 1), current_setting('fsync'), "
              "count(*), "
              "current_setting('max_connections') FROM pg_stat_activity WHERE datname IS NOT NULL")
          .at(0);
  return fmt::format(
      "PostgreSQL {} takes writes; {} of its {} connections are in use{}", server[0].text(),
      server[2].integer(), server[3].text(),
      server[1].text() == "on" ? "" : ". Its fsync is off, so a power cut can lose holds and checkpoints");
}

std::string CheckWorkers(Workspace& workspace) {
  cluster::RequireInForce(workspace.database(), workspace.config().digest);
  const Json workers = WorkersReport(workspace);
  std::vector<std::string> idle;
  bool keeper_listed = false;
  for (const Json& worker : workers.items()) {
    keeper_listed |= worker["keeps_log"].AsBool();
    if (worker["state"].text() == "working") continue;
    idle.push_back(fmt::format(
        "{} on {} {}", worker["id"].text(), worker["host"].text(),
        worker["state"].text() == "silent" ? "is silent" : "stands by with another configuration"));
  }
  if (!idle.empty()) Fail(ErrorCode::kUnavailable, "worker {}", ListInWords(idle));
  if (workers.items().empty()) return "no `weir serve` is running";
  if (!keeper_listed && config::UsesEmbeddedLog(workspace.options()))
    Fail(ErrorCode::kUnavailable, "the worker that keeps the embedded log is not running, so nothing lands");
  return Count(std::ssize(workers.items()), "worker") + " at work under this configuration";
}

const ProbeRegistration kClusterProbes([](Workspace& workspace) {
  if (!workspace.database().shared()) return std::vector<Probe>();
  return std::vector<Probe>{
      {"control state", [&workspace] { return CheckControlDatabase(workspace.database()); }},
      {"workers", [&workspace] { return CheckWorkers(workspace); }}};
});

}  // namespace

Json WorkersReport(Workspace& workspace) {
  store::Database& database = workspace.database();
  const bool has_log = config::UsesEmbeddedLog(workspace.config().options);
  Json listed = Json::Array();
  for (const cluster::Worker& worker : cluster::ListWorkers(database)) {
    const char* state = cluster::IsInForce(database, worker.configuration) ? "working" : "standing_by";
    listed.Push(Json::Object({{"id", worker.id},
                              {"host", worker.host},
                              {"url", worker.url},
                              {"state", worker.alive ? state : "silent"},
                              {"keeps_log", has_log && worker.id == cluster::LogKeeper(database)},
                              {"configuration", worker.configuration.substr(0, 12)},
                              {"started_at", FormatTime(worker.started_at)}}));
  }
  return listed;
}

}  // namespace weir::service
