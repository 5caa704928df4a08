#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "lineage/graph.h"
#include "lineage/options.h"

namespace weir::lineage {

// Every source's graph as one, with the bindings applied. All names of an asset lead to one of them, its
// canonical id; links use only those.
class MergedGraph {
 public:
  MergedGraph(const std::vector<Graph>& graphs, const Options& options);

  std::string Canonical(const std::string& id) const;
  std::vector<std::string> NamesOf(const std::string& id) const;  // Itself and its aliases.
  const Asset* Find(const std::string& id) const;                 // Null if no source knows it.
  std::string Label(const std::string& id) const;
  const std::vector<AssetEdge>& LinksFrom(const std::string& id) const;

  // The asset, and the assets and jobs that any chain of links leads to.
  std::set<std::string> Downstream(const std::string& id) const;

  // Whether an asset or job is bound to this product.
  bool IsPartOf(const std::string& id, const std::string& product) const;
  std::vector<std::string> ProductsOf(const std::string& id) const;
  std::vector<std::string> ProductsUpstreamOf(const std::string& product) const;
  bool LeadsToProduct(const std::string& id) const;
  bool IsIgnored(const std::string& id) const;

  // Of dbt's graph, which alone has them.
  const std::string& stamp() const { return stamp_; }
  const std::string& stale() const { return stale_; }

 private:
  void JoinNames(const std::vector<std::string>& names);
  void AddAsset(const std::string& id, const Asset& asset);
  void AddLink(AssetEdge link);
  void DropUnknownOrigins(const std::map<std::string, std::vector<std::string>>& described);
  void DropOutlinesOfDescribedLinks();

  std::map<std::string, std::string> canonical_;
  std::map<std::string, std::vector<std::string>> names_;  // By canonical id, where there are several.
  std::map<std::string, Asset> assets_;
  std::map<std::string, std::vector<AssetEdge>> links_;
  std::map<std::string, std::vector<std::string>> products_;  // By asset.
  std::vector<std::string> ignore_;
  std::string stamp_;
  std::string stale_;
};

}  // namespace weir::lineage
