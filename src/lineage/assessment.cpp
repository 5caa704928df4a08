#include "lineage/assessment.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "lineage/columns.h"
#include "lineage/declared.h"
#include "lineage/sources.h"

namespace weir::lineage {

Assessment::Assessment(std::shared_ptr<const MergedGraph> graph, const Options& options, std::string feed,
                       FieldPath field, Time now)
    : graph_(std::move(graph)), options_(options), feed_(std::move(feed)), field_(std::move(field)) {
  const auto bound = options.feeds.find(feed_);
  if (bound == options.feeds.end()) return;
  downstream_ = graph_->Downstream(bound->second.front());
  trace_ = Follow(*graph_, bound->second.front(), Dotted(field_), now - options.max_age, OtherNames());
  for (const std::string& id : downstream_) {
    for (const std::string& product : graph_->ProductsOf(id)) reaches_[product];
  }
  for (const Hop& hop : trace_.hops) {
    for (const std::string& id : {hop.asset, hop.job}) {
      for (const std::string& product : graph_->ProductsOf(id)) {
        const auto model = options.models.find(product);
        const bool passed = hop.copied && model != options.models.end() && model->second;
        Reach& reach = reaches_[product];
        const Hop*& nearest = hop.doubt ? reach.perhaps : passed ? reach.passed : reach.used;
        if (nearest == nullptr) nearest = &hop;
      }
    }
  }
}

// The columns of the feed's table that hold the field under another name. Where Weir does not load the table,
// they can only be told by their spelling.
std::vector<std::string> Assessment::OtherNames() const {
  const std::string field = Dotted(field_);
  std::set<std::string> names;
  if (const auto tables = options_.tables.find(feed_); tables != options_.tables.end()) {
    for (const auto& [product, table] : tables->second) {
      if (!table.record_column.empty()) names.insert(table.record_column + "." + field);
      for (const auto& [column, source] : table.columns) {
        if (source.Overlaps(field_)) names.insert(column + PathBelow(field, Dotted(source)));
      }
    }
    return {names.begin(), names.end()};
  }
  std::set<std::string> unrenamed{graph_->Canonical(options_.feeds.at(feed_).front())};
  for (std::vector<std::string> due(unrenamed.begin(), unrenamed.end()); !due.empty();) {
    const std::vector<AssetEdge>& links = graph_->LinksFrom(due.back());
    due.pop_back();
    for (const AssetEdge& link : links) {
      for (const ColumnEdge& edge : link.columns) {
        if (link.whole && MayBeLoadedFrom(edge.from, field)) names.insert(edge.from);
        if (edge.copies && edge.from == edge.to && unrenamed.insert(link.to).second) due.push_back(link.to);
      }
      if (link.copies_all_but && unrenamed.insert(link.to).second) due.push_back(link.to);
    }
  }
  std::erase_if(names, [&](const std::string& name) { return ColumnsOverlap(name, field); });
  return {names.begin(), names.end()};
}

std::optional<Impact> Assessment::ForLoader(const std::string& product, const Use& use) const {
  if (!options_.loaders.contains({feed_, product}) || field_.is_root() || OverlapsAny(use.fields, field_))
    return std::nullopt;
  std::vector<std::string> names = OtherNames();
  names.push_back(Dotted(field_));
  for (const std::string& key : options_.tables.at(feed_).at(product).key) {
    if (std::ranges::any_of(names, [&](const std::string& name) { return ColumnsOverlap(name, key); }))
      return Impact{Verdict::kAffected, fmt::format("{} is part of its table's key", field_.str())};
  }
  return Impact{Verdict::kAffected, "it loads the table that dbt's models read", /*passes=*/true};
}

Assessment::Result Assessment::For(const std::string& product, const Use* use, const Failing& failing) const {
  const Impact declared = AssessDeclared(use, feed_, field_);
  if (use == nullptr) return {declared};
  if (const std::optional<Impact> loading = ForLoader(product, *use)) return {*loading};
  if (declared.verdict == Verdict::kAffected) return {declared};
  const Reach reach = reaches_.contains(product) ? reaches_.at(product) : Reach();
  // A path in the catalog counts against a list of fields too, since lists fall behind.
  if (reach.used != nullptr)
    return {{Verdict::kAffected, DescribeUse(*reach.used)}, std::nullopt, reach.used};
  if (declared.verdict == Verdict::kUnaffected && reach.passed == nullptr) return {declared};

  std::optional<Doubt> doubt = DoubtOfSources(product, failing);
  if (!doubt && reach.perhaps != nullptr) doubt = reach.perhaps->doubt;
  if (!doubt && !trace_.doubts.empty()) doubt = trace_.doubts.front();
  if (!doubt) doubt = DoubtOfBinding(product);
  if (doubt) return {{Verdict::kUnknown, doubt->Describe()}, doubt->kind, reach.perhaps};
  if (reach.passed != nullptr)
    return {{Verdict::kAffected, DescribeUse(*reach.passed), /*passes=*/true}, std::nullopt, reach.passed};
  return {
      {Verdict::kUnaffected, fmt::format("lineage shows that it reads {}, but not {}", feed_, field_.str())}};
}

// A failing source matters when it is the one that would know of an asset between feed and product.
std::optional<Doubt> Assessment::DoubtOfSources(const std::string& product, const Failing& failing) const {
  if (failing.empty()) return std::nullopt;
  std::set<std::string> assets = downstream_;
  if (const auto bound = options_.products.find(product); bound != options_.products.end()) {
    assets.insert(bound->second.begin(), bound->second.end());
  }
  for (const std::string& asset : assets) {
    for (const std::string& name : graph_->NamesOf(asset)) {
      const auto found = failing.find(std::string(SourceOfAsset(name)));
      if (found != failing.end()) return found->second;
    }
  }
  return std::nullopt;
}

std::optional<Doubt> Assessment::DoubtOfBinding(const std::string& product) const {
  if (!options_.feeds.contains(feed_)) {
    return Doubt{
        Doubt::Kind::kUnbound,
        fmt::format("it lists no fields of {0}, and lineage.feeds ties {0} to no catalog asset", feed_)};
  }
  const auto bound = options_.products.find(product);
  if (bound == options_.products.end()) {
    return Doubt{Doubt::Kind::kUnbound, fmt::format("lineage.products ties {} to no catalog asset", product)};
  }
  for (const std::string& asset : bound->second) {
    if (graph_->Find(asset) == nullptr) {
      return Doubt{Doubt::Kind::kUnbound, fmt::format("no source of lineage knows {}", asset)};
    }
  }
  if (!reaches_.contains(product)) {
    return Doubt{Doubt::Kind::kIncomplete,
                 fmt::format("it shows no path from {} to {}", feed_, graph_->Label(bound->second.front()))};
  }
  return std::nullopt;
}

std::string Assessment::DescribeUse(const Hop& hop) const {
  std::vector<std::string> steps;
  for (const Hop* step : trace_.PathTo(hop)) {
    const std::string label = graph_->Label(step->asset);
    steps.push_back(step->steers           ? "a filter or join of " + label
                    : step->column.empty() ? label
                                           : fmt::format("{} of {}", step->column, label));
  }
  return "lineage leads from " + Join(steps, " to ");
}

Json Assessment::PathTo(const Hop* hop) const {
  Json path = Json::Array();
  if (hop == nullptr) return path;
  for (const Hop* step : trace_.PathTo(*hop)) {
    path.Push(Json::Object({{"asset", step->asset},
                            {"name", graph_->Label(step->asset)},
                            {"column", step->column.empty() ? Json() : Json(step->column)},
                            {"job", step->job.empty() ? Json() : Json(step->job)},
                            {"filter_or_join", step->steers},
                            {"certain", !step->doubt}}));
  }
  return path;
}

std::set<std::string> Assessment::ReachedIds() const {
  std::set<std::string> ids;
  for (const Hop& hop : trace_.hops) ids.insert(hop.asset);
  return ids;
}

Json Assessment::ReachedAssets() const {
  Json assets = Json::Array();
  std::set<std::string> listed;
  for (const bool certain : {true, false}) {
    for (const Hop& hop : trace_.hops) {
      if (hop.parent < 0 || hop.doubt.has_value() == certain || hop.asset.starts_with("dbt:test.") ||
          !listed.insert(hop.asset).second)
        continue;
      std::vector<std::string> owners;
      for (const Owner& owner : graph_->Find(hop.asset)->owners) owners.push_back(owner.Contact());
      assets.Push(Json::Object({{"asset", hop.asset},
                                {"name", graph_->Label(hop.asset)},
                                {"certain", certain},
                                {"products", graph_->ProductsOf(hop.asset)},
                                {"owners", owners},
                                {"path", PathTo(&hop)}}));
    }
  }
  return assets;
}

}  // namespace weir::lineage
