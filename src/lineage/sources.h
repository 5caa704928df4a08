#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "lineage/graph.h"
#include "lineage/options.h"

namespace weir::lineage {

// Somewhere that Weir goes to read lineage.
struct GraphSource {
  std::string name;                                                    // "datahub", "dbt" or "openlineage".
  std::string settings;                                                // A digest of what decides its answer.
  std::function<Graph(Time now, const std::atomic<bool>* stop)> read;  // `stop` may be null.
  std::function<std::string()>
      stamp;  // If it is set, and differs from its graph's, the source is read at once.
};

std::vector<GraphSource> SourcesOf(const Options& options);  // They refer to `options`.

std::string_view SourceOfAsset(std::string_view id);  // The source whose way of naming the id follows.

}  // namespace weir::lineage
