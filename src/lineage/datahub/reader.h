#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lineage/datahub/options.h"
#include "lineage/graph.h"

namespace weir::lineage {

// What DataHub says about one asset and its nearest neighbours.
struct CatalogEntry {
  struct Consumer {
    std::string urn;
    std::optional<Time> updated;
    bool manual = false;  // A person drew it, so it does not age.
  };
  struct Edge {
    std::string from_asset;  // Empty if the entry names no source column.
    std::string to_asset;
    ColumnEdge columns;
  };

  bool exists = false;
  bool removed = false;
  Asset asset;
  std::optional<Time> observed;  // When its own lineage was last ingested.
  std::vector<Consumer> consumers;
  std::vector<Edge> edges;     // Into the asset, out of it, or through it if it is a job.
  bool has_all_edges = false;  // That it records, also those from assets that Weir does not read.
  std::string view_sql;
  std::set<std::string> queries;                  // The URNs of those that made its edges.
  std::map<std::string, std::string> statements;  // Of the queries that read it, by URN.
};

// Throws Error(kUnavailable) if DataHub cannot be asked or reports a failure.
class CatalogReader {
 public:
  virtual ~CatalogReader() = default;
  virtual CatalogEntry Read(const std::string& urn) = 0;
};

std::unique_ptr<CatalogReader> OpenGraphQlReader(const DataHubOptions& options);
std::unique_ptr<CatalogReader> OpenMcpReader(const DataHubOptions& options);

// Name, owners and siblings, which both interfaces give in one shape.
Asset AssetOfEntity(const Json& entity);

}  // namespace weir::lineage
