#include "lineage/merged_graph.h"

#include <algorithm>

#include "lineage/columns.h"
#include "lineage/datahub/urn.h"

namespace weir::lineage {
namespace {

template <typename T>
void AppendNew(std::vector<T>& to, const std::vector<T>& more) {
  for (const T& item : more) {
    if (std::find(to.begin(), to.end(), item) == to.end()) to.push_back(item);
  }
}

}  // namespace

MergedGraph::MergedGraph(const std::vector<Graph>& graphs, const Options& options) : ignore_(options.ignore) {
  // With every model bound, what is left of dbt's is no product, or one that `weir dbt exclude` sees to.
  ignore_.emplace_back(options.models.empty() ? "dbt:test.*" : "dbt:*");
  for (const auto& [feed, names] : options.feeds) JoinNames(names);
  for (const auto& names : options.aliases) JoinNames(names);
  for (const Graph& graph : graphs) {
    for (const auto& [id, asset] : graph.assets) {
      for (const std::string& alias : asset.aliases) JoinNames({id, alias});
    }
  }
  for (const Graph& graph : graphs) {
    for (const auto& [id, asset] : graph.assets) AddAsset(id, asset);
    for (const AssetEdge& link : graph.links) AddLink(link);
    stamp_ += graph.stamp;
    stale_ += graph.stale;
  }
  for (const AssetEdge& link : options.links) AddLink(link);
  DropUnknownOrigins(options.described_columns);
  DropOutlinesOfDescribedLinks();
  for (const auto& [product, assets] : options.products) {
    for (const std::string& id : assets) AppendNew(products_[Canonical(id)], {product});
  }
}

void MergedGraph::JoinNames(const std::vector<std::string>& names) {
  const std::string keep = Canonical(names.front());
  for (const std::string& name : names) {
    const std::string other = Canonical(name);
    if (other == keep) continue;
    std::vector<std::string> joined = NamesOf(keep);
    for (const std::string& moved : NamesOf(other)) {
      canonical_[moved] = keep;
      joined.push_back(moved);
    }
    names_.erase(other);
    names_[keep] = std::move(joined);
  }
}

void MergedGraph::AddAsset(const std::string& id, const Asset& asset) {
  Asset& merged = assets_[Canonical(id)];
  if (merged.name.empty()) merged.name = asset.name;
  if (merged.cut.empty()) merged.cut = asset.cut;
  merged.fields.insert(merged.fields.end(), asset.fields.begin(), asset.fields.end());
  AppendNew(merged.owners, asset.owners);
}

void MergedGraph::AddLink(AssetEdge link) {
  link.from = Canonical(link.from);
  link.to = Canonical(link.to);
  link.job = Canonical(link.job);
  assets_.try_emplace(link.from);
  assets_.try_emplace(link.to);
  if (!link.job.empty()) assets_.try_emplace(link.job);
  // Catalogs link two names of one table, such as its dbt model and its warehouse table.
  if (link.from == link.to && link.job.empty() && link.columns.empty()) return;
  std::vector<AssetEdge>& links = links_[link.from];
  links.push_back(std::move(link));
}

void MergedGraph::DropUnknownOrigins(const std::map<std::string, std::vector<std::string>>& described) {
  std::map<std::string, std::vector<std::string>> by_asset;
  for (const auto& [asset, columns] : described) AppendNew(by_asset[Canonical(asset)], columns);
  for (auto& [from, links] : links_) {
    for (AssetEdge& link : links) {
      std::erase_if(link.columns, [&](const ColumnEdge& edge) {
        return edge.from.empty() && IsCovered(edge.to, by_asset[link.to]);
      });
    }
  }
}

// A link that names neither columns nor a job only outlines what a fuller one describes. One that names a
// job stays: a second job may write the same table from other columns.
void MergedGraph::DropOutlinesOfDescribedLinks() {
  for (auto& [from, links] : links_) {
    std::set<std::string> described;
    for (const AssetEdge& link : links) {
      if (!link.columns.empty() || link.whole) described.insert(link.to);
    }
    std::erase_if(links, [&](const AssetEdge& link) {
      return link.columns.empty() && !link.whole && link.job.empty() && described.contains(link.to);
    });
  }
}

std::string MergedGraph::Canonical(const std::string& id) const {
  const auto found = canonical_.find(id);
  return found == canonical_.end() ? id : found->second;
}

std::vector<std::string> MergedGraph::NamesOf(const std::string& id) const {
  const auto found = names_.find(Canonical(id));
  return found == names_.end() ? std::vector{id} : found->second;
}

const Asset* MergedGraph::Find(const std::string& id) const {
  const auto found = assets_.find(Canonical(id));
  return found == assets_.end() ? nullptr : &found->second;
}

std::string MergedGraph::Label(const std::string& id) const {
  const Asset* asset = Find(id);
  return asset != nullptr && !asset->name.empty() ? asset->name : ShortName(id);
}

const std::vector<AssetEdge>& MergedGraph::LinksFrom(const std::string& id) const {
  static const std::vector<AssetEdge> kNone;
  const auto found = links_.find(Canonical(id));
  return found == links_.end() ? kNone : found->second;
}

std::set<std::string> MergedGraph::Downstream(const std::string& id) const {
  std::set<std::string> reached{Canonical(id)};
  std::set<std::string> jobs;
  std::vector<std::string> waiting{id};
  while (!waiting.empty()) {
    const std::vector<AssetEdge>& links = LinksFrom(waiting.back());
    waiting.pop_back();
    for (const AssetEdge& link : links) {
      if (!link.job.empty()) jobs.insert(link.job);
      if (reached.insert(link.to).second) waiting.push_back(link.to);
    }
  }
  reached.merge(jobs);
  return reached;
}

bool MergedGraph::IsPartOf(const std::string& id, const std::string& product) const {
  const std::vector<std::string> products = ProductsOf(id);
  return std::find(products.begin(), products.end(), product) != products.end();
}

std::vector<std::string> MergedGraph::ProductsOf(const std::string& id) const {
  std::vector<std::string> products;
  for (const std::string& asset : {id, FlowOfJob(id)}) {
    if (const auto bound = products_.find(asset); bound != products_.end())
      AppendNew(products, bound->second);
  }
  return products;
}

std::vector<std::string> MergedGraph::ProductsUpstreamOf(const std::string& product) const {
  std::multimap<std::string, const AssetEdge*> into;
  std::vector<const AssetEdge*> due;
  for (const auto& [from, links] : links_) {
    for (const AssetEdge& link : links) {
      into.emplace(link.to, &link);
      if (IsPartOf(link.to, product) || IsPartOf(link.job, product)) due.push_back(&link);
    }
  }
  std::set<std::string> upstream;
  for (size_t i = 0; i < due.size(); ++i) {
    const std::string& asset = due[i]->from;
    for (const std::string& name : ProductsOf(asset)) upstream.insert(name);
    const auto [first, last] = into.equal_range(asset);
    for (auto link = first; link != last; ++link) {
      for (const std::string& name : ProductsOf(link->second->job)) upstream.insert(name);
      due.push_back(link->second);
    }
    into.erase(asset);
  }
  upstream.erase(product);
  return {upstream.begin(), upstream.end()};
}

bool MergedGraph::LeadsToProduct(const std::string& id) const {
  const std::set<std::string> reached = Downstream(id);
  return std::any_of(reached.begin(), reached.end(),
                     [&](const std::string& asset) { return !ProductsOf(asset).empty(); });
}

bool MergedGraph::IsIgnored(const std::string& id) const {
  for (const std::string& name : NamesOf(id)) {
    for (const std::string_view pattern : ignore_) {
      if (pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                 : name == pattern) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace weir::lineage
