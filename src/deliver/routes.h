#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>
#include "deliver/fallback_options.h"

namespace weir::deliver {

// The way from the log to one sink: a product's own, or its fallback's.
struct Route {
  std::string name;  // Of its cursor in the control state.
  const config::ProductOptions* product = nullptr;
  std::optional<Fallback> fallback;
  std::shared_ptr<Sink> sink;  // Null for a product that is only a gate.
  // The products that get their records from the same write. The first one's route serves them all.
  std::vector<const config::ProductOptions*> sharers;
  bool has_lanes = false;  // Workers deliver the partitions that they own, side by side.

  std::mutex writing;  // Over the sink and those below.
  // With lanes, each worker backs off by itself.
  int64_t failures = 0;
  Time retry_at;
};

// Every route of a configuration. Safe on any thread.
class Routes {
 public:
  Routes(const config::Options& options, bool among_workers);

  Route& Of(const std::string& cursor) { return *by_name_.at(cursor); }
  const std::vector<std::unique_ptr<Route>>& all() const { return routes_; }  // In the configuration's order.

 private:
  std::vector<std::unique_ptr<Route>> routes_;
  std::map<std::string, Route*> by_name_;
};

// Refuses sinks that do not suit their products' feeds.
void CheckSinks(const config::Options& options);

}  // namespace weir::deliver
