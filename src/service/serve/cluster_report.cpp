#include "service/serve/cluster_report.h"

#include "base/error.h"
#include "base/text.h"
#include "cluster/placement.h"
#include "config/topic_options.h"
#include "service/connections/doctor.h"

namespace weir::service {
namespace {

std::string CheckControlDatabase(store::Database& database) {
  database.Transaction([] {});
  const store::PostgresServer server = store::DescribePostgres(database);
  return fmt::format("PostgreSQL {} takes writes; {} of its {} connections are in use{}", server.version,
                     server.connections, server.max_connections,
                     server.syncs ? "" : ". Its fsync is off, so a power cut can lose holds and checkpoints");
}

std::string CheckWorkers(Workspace& workspace) {
  cluster::RequireInForce(workspace.tables(), workspace.config().digest);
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
  control::Tables& tables = workspace.tables();
  const bool has_log = config::UsesEmbeddedLog(workspace.config().options);
  Json listed = Json::Array();
  for (const control::Worker& worker : tables.workers.List()) {
    const char* state = cluster::IsInForce(tables, worker.configuration) ? "working" : "standing_by";
    listed.Push(Json::Object({{"id", worker.id},
                              {"host", worker.host},
                              {"url", worker.url},
                              {"state", worker.alive ? state : "silent"},
                              {"keeps_log", has_log && worker.id == cluster::LogKeeper(tables)},
                              {"configuration", worker.configuration.substr(0, 12)},
                              {"started_at", FormatTime(worker.started_at)}}));
  }
  return listed;
}

}  // namespace weir::service
