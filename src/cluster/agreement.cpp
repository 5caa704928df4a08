#include "cluster/agreement.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>

#include "base/error.h"
#include "cluster/roster.h"
#include "config/topic_options.h"

namespace weir::cluster {

bool IsInForce(store::Database& database, const std::string& configuration) {
  return !database.shared() ||
         database.Query("SELECT 1 FROM configurations WHERE in_force = 1 AND digest <> ?", {configuration})
             .empty();
}

void RequireInForce(store::Database& database, const std::string& configuration) {
  if (IsInForce(database, configuration)) return;
  Fail(ErrorCode::kRefused,
       "the workers run another configuration, so nothing can be decided under this one. Use the same file "
       "and environment as they do, or reach one of them with --server URL; `weir status` lists them");
}

bool MayPutInForce(store::Database& database, const std::string& configuration, StartReason reason) {
  const std::vector<Worker> workers = ListWorkers(database);
  if (reason == StartReason::kCommand) return workers.empty();
  if (reason == StartReason::kReload || IsInForce(database, configuration)) return true;
  return database.Query("SELECT 1 FROM configurations WHERE digest = ?", {configuration}).empty() ||
         std::ranges::none_of(workers, [&](const Worker& worker) {
           return worker.alive && IsInForce(database, worker.configuration);
         });
}

void PutInForce(control::Tables& tables, const std::string& configuration) {
  store::Database& database = tables.database;
  database.Transaction([&] {
    const bool replaces =
        database.Execute("UPDATE configurations SET in_force = 0 WHERE in_force = 1 AND digest <> ?",
                         {configuration}) > 0;
    database.Execute(
        "INSERT INTO configurations VALUES (?, 1) ON CONFLICT (digest) DO UPDATE SET in_force = 1",
        {configuration});
    if (!replaces || ListWorkers(database).empty()) return;
    tables.Record({.type = control::EventType::kConfigurationChanged,
                   .message = fmt::format(
                       "Configuration {:.12}, from {}, is now in force. Workers with another one stand by",
                       configuration, config::ThisHost())});
  });
}

}  // namespace weir::cluster
