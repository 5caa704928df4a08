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
struct Output {
  std::string name;  // Of its cursor in the control state.
  const config::ProductOptions* product = nullptr;
  std::optional<Fallback> fallback;
  std::shared_ptr<Sink> sink;  // Null for a product that is only a gate.
  // The products that get their records from the same write. The first one's output serves them all.
  std::vector<const config::ProductOptions*> sharers;
  bool has_lanes = false;  // Workers deliver the partitions that they own, side by side.

  std::mutex writing;  // Over the sink and those below.
  // With lanes, each worker backs off by itself.
  int64_t failures = 0;
  Time retry_at;
};

// Every output of a configuration. Safe on any thread.
class Outputs {
 public:
  Outputs(const config::Options& options, bool among_workers);

  Output& Of(const std::string& cursor) { return *by_name_.at(cursor); }
  const std::vector<std::unique_ptr<Output>>& all() const {
    return outputs_;
  }  // In the configuration's order.

 private:
  std::vector<std::unique_ptr<Output>> outputs_;
  std::map<std::string, Output*> by_name_;
};

// Refuses sinks that do not suit their products' feeds.
void CheckSinks(const config::Options& options);

}  // namespace weir::deliver
