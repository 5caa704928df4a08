#pragma once

#include <atomic>

#include "lineage/datahub/options.h"
#include "lineage/graph.h"

namespace weir::lineage {

// These assets and all that lies downstream of them. Past `max_assets`, the graph is marked as cut.
// Throws Error(kUnavailable) if DataHub fails, or once `stop` is set.
Graph ReadDataHub(const DataHubOptions& options, const std::vector<std::string>& urns,
                  const std::atomic<bool>* stop);

}  // namespace weir::lineage
