#pragma once

#include <string>
#include <vector>

#include "config/state_folder.h"
#include "store/database.h"

namespace weir::cluster {

// One `weir serve` among those that share the control state.
struct Worker {
  std::string id;  // Its state folder's.
  std::string host;
  std::string url;
  std::string configuration;
  Time started_at;
  // The server process of a session in which it holds a lock. It is alive for as long as that lasts.
  int64_t session = 0;
  bool alive = false;
};

std::string WorkerIdPath(const config::StateFolder& folder);
std::string WorkerId(FileSystem& files, const config::StateFolder& folder);  // Made on first use.

void ReportPresence(store::Database& database, const Worker& worker);  // At least once an hour.
void ReportDeparture(store::Database& database, const std::string& id);
// Oldest first. One that died is listed for an hour. None unless the database is shared.
std::vector<Worker> ListWorkers(store::Database& database);

}  // namespace weir::cluster
