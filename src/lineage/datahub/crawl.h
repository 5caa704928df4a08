#pragma once

#include "lineage/datahub/reader.h"

namespace weir::lineage {

// These assets and all that lies downstream of them. Past `max_assets`, the graph is marked as cut.
Graph Crawl(CatalogReader& reader, const std::vector<std::string>& urns, int64_t max_assets);

Graph ReadDataHub(const DataHubOptions& options, const std::vector<std::string>& urns);

}  // namespace weir::lineage
