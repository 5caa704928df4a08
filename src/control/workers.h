#pragma once

#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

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

// Only PostgreSQL can tell which are alive.
class Workers {
 public:
  explicit Workers(store::Database& database) : database_(database) {}

  void ReportPresence(const Worker& worker);  // At least once an hour.
  void ReportDeparture(const std::string& id);
  // Oldest first. One that died is listed for an hour. None unless the database is shared.
  std::vector<Worker> List();

 private:
  store::Database& database_;
};

}  // namespace weir::control
