#pragma once

#include <string>
#include <vector>

#include "config/options.h"

namespace weir::config {

// A Kafka feed's `watch:` key.
struct WatchOptions {
  Duration every = std::chrono::seconds(30);
  bool groups = true;
  std::vector<std::string> ignore_groups;  // With * and ? as in a shell.
  double retention_left = 0.5;             // Warn when a backlog has less than this share of its room left.

  bool Ignores(const std::string& group) const;
};

WatchOptions ParseWatchOptions(const Setting& watch);

// The groups under a product's `consumer_group:`.
std::vector<std::string> NamedGroups(const ProductOptions& product);
// Whether it names the group, or has an outside gate on the sink connector whose group that is.
bool DeclaresGroup(const ProductOptions& product, const std::string& group);

}  // namespace weir::config
