#include "cluster/roster.h"

#include "base/error.h"
#include "base/hash.h"

namespace weir::cluster {
namespace {

constexpr int64_t kWorkerFileVersion = 1;
constexpr Duration kDeadWorkerListed = std::chrono::hours(1);
// Workers' own clocks may differ.
constexpr std::string_view kDatabaseNow = "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)";

}  // namespace

std::string WorkerIdPath(const config::StateFolder& folder) { return JoinPath(folder.root, "worker.json"); }

std::string WorkerId(FileSystem& files, const config::StateFolder& folder) {
  const std::string path = WorkerIdPath(folder);
  if (!files.Stat(path))
    WriteFile(files, path,
              Json::Object({{"version", kWorkerFileVersion}, {"id", ToHex(RandomBytes(6))}}).Pretty());
  const Json stored = Json::Parse(ReadFile(files, path));
  if (stored["version"].IntOr(0) != kWorkerFileVersion)
    Fail(ErrorCode::kCorrupt, "{} was written by a newer Weir; upgrade Weir", path);
  return stored["id"].AsString();
}

void ReportPresence(store::Database& database, const Worker& worker) {
  database.Transaction([&] {
    database.Execute(fmt::format("DELETE FROM workers WHERE id = ? OR seen_at < {} - ?", kDatabaseNow),
                     {worker.id, kDeadWorkerListed.count()});
    database.Execute(
        fmt::format("INSERT INTO workers VALUES (?, ?, ?, ?, ?, {}, ?)", kDatabaseNow),
        {worker.id, worker.host, worker.url, worker.configuration, worker.started_at, worker.session});
  });
}

void ReportDeparture(store::Database& database, const std::string& id) {
  database.Execute("DELETE FROM workers WHERE id = ?", {id});
}

std::vector<Worker> ListWorkers(store::Database& database) {
  std::vector<Worker> workers;
  if (!database.shared()) return workers;
  const std::string sql = fmt::format(
      "SELECT id, host, url, configuration, started_at, session, session IN (SELECT pid FROM pg_locks WHERE "
      "locktype = 'advisory') "
      "FROM workers WHERE seen_at >= {} - ? ORDER BY started_at, id",
      kDatabaseNow);
  for (const store::Row& row : database.Query(sql, {kDeadWorkerListed.count()})) {
    workers.push_back({row[0].text(), row[1].text(), row[2].text(), row[3].text(), row[4].time(),
                       row[5].integer(), row[6].integer() != 0});
  }
  return workers;
}

}  // namespace weir::cluster
