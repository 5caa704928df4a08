#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/setting.h"
#include "lineage/datahub/options.h"
#include "lineage/dbt/project.h"
#include "lineage/graph.h"
#include "lineage/lineage.h"

namespace weir::lineage {

struct OpenLineageOptions {
  std::vector<std::string> files;  // Files or folders of events, besides those that are posted.
  bool require_transformations = true;
};

using Bindings = std::map<std::string, std::vector<std::string>>;  // Catalog assets, by feed or product.

// The top-level `lineage:` key.
struct Options {
  std::optional<DataHubOptions> datahub;
  OpenLineageOptions openlineage;
  std::optional<dbt::Options> dbt;
  std::vector<AssetEdge> links;  // Written by hand.
  // By asset: the columns that those links describe, also as made from nothing that matters.
  std::map<std::string, std::vector<std::string>> described_columns;

  Bindings feeds;
  Bindings products;
  std::vector<std::vector<std::string>> aliases;  // Each lists names of one asset.
  std::vector<std::string> ignore;                // Assets that are no product. A last `*` matches the rest.

  // These three are of `models: all`, and not of keys of their own.
  std::map<std::string, bool>
      models;  // The products that are dbt's models, and whether each may pass a change on.
  std::map<std::string, std::map<std::string, Table>> tables;  // That Weir fills, by feed and product.
  std::set<std::pair<std::string, std::string>>
      loaders;  // The feeds and products of those that it can correct.

  Duration refresh = std::chrono::minutes(15);
  Duration max_snapshot_age = std::chrono::hours(1);  // Since Weir last read a source.
  Duration max_age = std::chrono::days(7);            // Since the source last heard of a link.
};

// `feeds` and `products` are the names that a binding may use.
Options ParseOptions(const Setting& lineage, const std::vector<std::string>& feeds,
                     const std::vector<std::string>& products, const std::string& dbt_cache = "");

}  // namespace weir::lineage
