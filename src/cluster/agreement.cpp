#include "cluster/agreement.h"

#include <algorithm>

#include "base/error.h"
#include "config/topic_options.h"

namespace weir::cluster {

bool IsInForce(control::Tables& tables, const std::string& configuration) {
  return !tables.database.shared() || !tables.configurations.IsAnotherInForce(configuration);
}

void RequireInForce(control::Tables& tables, const std::string& configuration) {
  if (IsInForce(tables, configuration)) return;
  Fail(ErrorCode::kRefused,
       "the workers run another configuration, so nothing can be decided under this one. Use the same file "
       "and environment as they do, or reach one of them with --server URL; `weir status` lists them");
}

bool MayPutInForce(control::Tables& tables, const std::string& configuration, StartReason reason) {
  const std::vector<control::Worker> workers = tables.workers.List();
  if (reason == StartReason::kCommand) return workers.empty();
  if (reason == StartReason::kReload || IsInForce(tables, configuration)) return true;
  return !tables.configurations.WasEverInForce(configuration) ||
         std::ranges::none_of(workers, [&](const control::Worker& worker) {
           return worker.alive && IsInForce(tables, worker.configuration);
         });
}

void PutInForce(control::Tables& tables, const std::string& configuration) {
  tables.database.Transaction([&] {
    if (!tables.configurations.PutInForce(configuration) || tables.workers.List().empty()) return;
    tables.Record({.type = control::EventType::kConfigurationChanged,
                   .message = fmt::format(
                       "Configuration {:.12}, from {}, is now in force. Workers with another one stand by",
                       configuration, config::ThisHost())});
  });
}

}  // namespace weir::cluster
