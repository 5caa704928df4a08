#include "control/workers.h"

#include <fmt/core.h>

namespace weir::control {
namespace {

constexpr Duration kDeadWorkerListed = std::chrono::hours(1);
// Workers' own clocks may differ.
constexpr std::string_view kDatabaseNow = "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)";

}  // namespace

void Workers::ReportPresence(const Worker& worker) {
  database_.Transaction([&] {
    database_.Execute(fmt::format("DELETE FROM workers WHERE id = ? OR seen_at < {} - ?", kDatabaseNow),
                      {worker.id, kDeadWorkerListed.count()});
    database_.Execute(
        fmt::format("INSERT INTO workers VALUES (?, ?, ?, ?, ?, {}, ?)", kDatabaseNow),
        {worker.id, worker.host, worker.url, worker.configuration, worker.started_at, worker.session});
  });
}

void Workers::ReportDeparture(const std::string& id) {
  database_.Execute("DELETE FROM workers WHERE id = ?", {id});
}

std::vector<Worker> Workers::List() {
  std::vector<Worker> workers;
  if (!database_.shared()) return workers;
  const std::string sql = fmt::format(
      "SELECT id, host, url, configuration, started_at, session, session IN (SELECT pid FROM pg_locks WHERE "
      "locktype = 'advisory') "
      "FROM workers WHERE seen_at >= {} - ? ORDER BY started_at, id",
      kDatabaseNow);
  for (const store::Row& row : database_.Query(sql, {kDeadWorkerListed.count()})) {
    workers.push_back({row[0].text(), row[1].text(), row[2].text(), row[3].text(), row[4].time(),
                       row[5].integer(), row[6].integer() != 0});
  }
  return workers;
}

}  // namespace weir::control
