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
  trace_ = Follow(*graph_, bound->second.front(), Dotted(field_), now - options.max_age);
  downstream_ = graph_->Downstream(bound->second.front());
}

Assessment::Result Assessment::For(const std::string& product, const Use* use, const Failing& failing) const {
  const Impact declared = AssessDeclared(use, feed_, field_);
  if (use == nullptr || declared.verdict == Verdict::kAffected) return {declared};
  // A path in the catalog counts against a list of fields too, since lists fall behind.
  if (const Hop* hop = NearestHop(product, true)) {
    return {{Verdict::kAffected, DescribeUse(*hop)}, std::nullopt, hop};
  }
  if (declared.verdict == Verdict::kUnaffected) return {declared};

  const Hop* hop = NearestHop(product, false);
  std::optional<Doubt> doubt = DoubtOfSources(product, failing);
  if (!doubt && hop != nullptr) doubt = hop->doubt;
  if (!doubt && !trace_.doubts.empty()) doubt = trace_.doubts.front();
  if (!doubt) doubt = DoubtOfBinding(product);
  if (doubt) return {{Verdict::kUnknown, doubt->Describe()}, doubt->kind, hop};
  return {
      {Verdict::kUnaffected, fmt::format("lineage shows that it reads {}, but not {}", feed_, field_.str())}};
}

const Hop* Assessment::NearestHop(const std::string& product, bool certain) const {
  for (const Hop& hop : trace_.hops) {
    if (hop.doubt.has_value() == certain) continue;
    if (graph_->IsPartOf(hop.asset, product) || graph_->IsPartOf(hop.job, product)) return &hop;
  }
  return nullptr;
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
  if (std::none_of(downstream_.begin(), downstream_.end(),
                   [&](const std::string& id) { return graph_->IsPartOf(id, product); })) {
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

Json Assessment::ReachedAssets() const {
  Json assets = Json::Array();
  std::set<std::string> listed;
  for (const bool certain : {true, false}) {
    for (const Hop& hop : trace_.hops) {
      if (hop.parent < 0 || hop.doubt.has_value() == certain || !listed.insert(hop.asset).second) continue;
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
