#include "lineage/datahub/crawl.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "lineage/columns.h"
#include "lineage/datahub/reader.h"
#include "lineage/datahub/steering.h"
#include "lineage/datahub/urn.h"

namespace weir::lineage {
namespace {

using Entries = std::map<std::string, CatalogEntry>;

Entries ReadEntries(CatalogReader& reader, const std::vector<std::string>& urns, int64_t max_assets,
                    const std::atomic<bool>* stop) {
  Entries entries;
  std::vector<std::string> waiting = urns;
  for (size_t next = 0; next < waiting.size(); ++next) {
    const std::string urn = waiting[next];
    if (entries.contains(urn)) continue;
    if (std::ssize(entries) >= max_assets) {
      entries[urn] = {
          .exists = true,
          .asset = {.cut = fmt::format("Weir read none, having reached max_assets ({})", max_assets)}};
      continue;
    }
    if (stop != nullptr && *stop) Fail(ErrorCode::kUnavailable, "Weir is stopping");
    const CatalogEntry& entry = entries[urn] = reader.Read(urn);
    for (const auto& consumer : entry.consumers) waiting.push_back(consumer.urn);
    for (const auto& edge : entry.edges) waiting.push_back(edge.to_asset);
    waiting.insert(waiting.end(), entry.asset.aliases.begin(), entry.asset.aliases.end());
  }
  return entries;
}

// DataHub draws dataset, job, dataset, while its column edges go from dataset to dataset. This joins the two.
class Linker {
 public:
  explicit Linker(const Entries& entries) : entries_(entries) {
    for (const auto& [urn, entry] : entries) {
      for (const auto& edge : entry.edges) {
        edges_[{edge.from_asset, edge.to_asset}].push_back({IsJobUrn(urn) ? urn : "", edge.columns});
        traced_[edge.to_asset].push_back(edge.columns.to);
      }
    }
  }

  Graph Build() {
    for (const auto& [urn, entry] : entries_) {
      if (IsGone(entry)) continue;
      if (entry.exists || !entry.consumers.empty()) graph_.assets[urn] = entry.asset;
    }
    for (const auto& [urn, entry] : entries_) {
      if (IsJobUrn(urn)) continue;
      for (const auto& consumer : entry.consumers) {
        std::set<std::string> visited;
        Connect(urn, consumer, "", visited);
      }
    }
    for (const auto& [ends, edges] : edges_) {  // Column edges that no table-level edge accompanies.
      const bool both_read = entries_.contains(ends.first) && entries_.contains(ends.second);
      if (both_read && !linked_.contains(ends) && !IsJobUrn(ends.second))
        AddLink(ends.first, {ends.second}, "");
    }
    return std::move(graph_);
  }

 private:
  using Ends = std::pair<std::string, std::string>;
  struct RecordedEdge {
    std::string job;  // That records it; empty if a dataset does.
    ColumnEdge columns;
  };

  static bool IsGone(const CatalogEntry& entry) { return entry.removed && entry.consumers.empty(); }

  void Connect(const std::string& from, const CatalogEntry::Consumer& consumer, const std::string& job,
               std::set<std::string>& visited) {
    if (!IsJobUrn(consumer.urn)) return AddLink(from, consumer, job);
    if (!visited.insert(consumer.urn).second) return;
    const CatalogEntry& task = entries_.at(consumer.urn);
    if (!task.asset.cut.empty()) graph_.assets[from].cut = task.asset.cut;
    // An edge to the next task only orders the two, unless this one records no output of its own.
    const bool writes = std::any_of(task.consumers.begin(), task.consumers.end(),
                                    [](const auto& next) { return !IsJobUrn(next.urn); });
    if (!writes) AddLink(from, consumer, "");
    for (const auto& next : task.consumers) {
      if (!writes || !IsJobUrn(next.urn)) Connect(from, next, consumer.urn, visited);
    }
  }

  void AddLink(const std::string& from, const CatalogEntry::Consumer& consumer, const std::string& job) {
    const CatalogEntry& target = entries_.at(consumer.urn);
    if (IsGone(target)) return;
    AssetEdge link{.from = from, .to = consumer.urn, .job = job};
    for (const Ends& ends : {Ends{from, consumer.urn}, Ends{"", consumer.urn}, Ends{from, job}}) {
      const auto found = edges_.find(ends);
      if (found == edges_.end()) continue;
      for (const RecordedEdge& edge : found->second) {
        if (job.empty() || edge.job.empty() || edge.job == job) link.columns.push_back(edge.columns);
      }
    }
    AddSteering(link, target);
    if (!job.empty()) AddSteering(link, entries_.at(job));
    if (target.has_all_edges && !link.columns.empty()) {
      for (std::string& column : UntracedColumns(target.asset.fields, traced_[consumer.urn]))
        link.columns.push_back({"", std::move(column)});
    }
    if (!consumer.manual) {
      link.seen = std::max(consumer.updated, job.empty() ? target.observed : entries_.at(job).observed);
    }
    linked_.emplace(from, consumer.urn);
    graph_.links.push_back(std::move(link));
  }

  void AddSteering(AssetEdge& link, const CatalogEntry& maker) const {
    if (std::ranges::all_of(link.columns, [](const ColumnEdge& edge) { return edge.from.empty(); })) return;
    const CatalogEntry& source = entries_.at(link.from);
    std::set<std::string> names = SteeringNames(maker.view_sql, link.columns);
    for (const std::string& query : maker.queries) {
      if (const auto sql = source.statements.find(query); sql != source.statements.end())
        names.merge(SteeringNames(sql->second, link.columns));
    }
    for (const std::string& name : names) {
      if (source.asset.fields.empty() || SchemaLists(source.asset.fields, name))
        link.columns.push_back({name, ""});
    }
  }

  const Entries& entries_;
  std::map<Ends, std::vector<RecordedEdge>> edges_;
  std::map<std::string, std::vector<std::string>> traced_;  // By asset: the columns that edges lead to.
  std::set<Ends> linked_;
  Graph graph_;
};

}  // namespace

Asset AssetOfEntity(const Json& entity) {
  Asset asset;
  if (!IsDatasetUrn(entity["urn"].text())) {  // A dataset's URN names it better: with its platform.
    asset.name = (entity["name"].is_null() ? entity["properties"] : entity)["name"].text();
  }
  for (const Json& item : entity["ownership"]["owners"].items()) {
    const Json& owner = item["owner"];
    const std::string& edited = owner["editableProperties"]["email"].text();
    if (owner["urn"].is_null()) continue;
    asset.owners.push_back({owner["urn"].text(), owner["properties"]["displayName"].text(),
                            edited.empty() ? owner["properties"]["email"].text() : edited});
  }
  for (const Json& sibling : entity["siblings"]["siblings"].items()) {
    if (sibling["urn"].is_string()) asset.aliases.push_back(sibling["urn"].text());
  }
  return asset;
}

Graph ReadDataHub(const DataHubOptions& options, const std::vector<std::string>& urns,
                  const std::atomic<bool>* stop) {
  const auto reader = options.through_mcp() ? OpenMcpReader(options) : OpenGraphQlReader(options);
  const Entries entries = ReadEntries(*reader, urns, options.max_assets, stop);
  return Linker(entries).Build();
}

}  // namespace weir::lineage
