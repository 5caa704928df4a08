#include "lineage/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "lineage/columns.h"

namespace weir::lineage {
namespace {

class Tracer {
 public:
  Tracer(const MergedGraph& graph, Time oldest) : graph_(graph), oldest_(oldest) {}

  Trace Run(const std::string& asset, const std::string& column, const std::vector<std::string>& also) {
    trace_.hops.push_back({.asset = graph_.Canonical(asset), .column = column});
    CheckStart();
    for (const std::string& name : also)
      trace_.hops.push_back({.asset = graph_.Canonical(asset), .column = name});
    for (int at = 0; at < std::ssize(trace_.hops); ++at) {
      const Hop hop = trace_.hops[at];  // A copy: the list grows below.
      CheckArrival(hop);
      for (const AssetEdge& link : graph_.LinksFrom(hop.asset)) Cross(hop, at, link);
    }
    return std::move(trace_);
  }

 private:
  void AddDoubt(Doubt::Kind kind, std::string detail) {
    if (said_.insert(detail).second) trace_.doubts.push_back({kind, std::move(detail)});
  }

  // A wrong name or spelling looks just like a field that nobody reads.
  void CheckStart() {
    const Hop& start = trace_.hops.front();
    const Asset* asset = graph_.Find(start.asset);
    if (asset == nullptr) {
      AddDoubt(Doubt::Kind::kEmpty, fmt::format("no source of lineage knows {}", start.asset));
    } else if (graph_.LinksFrom(start.asset).empty()) {
      if (!asset->cut.empty()) return;
      AddDoubt(Doubt::Kind::kEmpty, fmt::format("it shows nothing that reads {}", graph_.Label(start.asset)));
    } else if (!IsAccountedFor(start)) {
      AddDoubt(Doubt::Kind::kIncomplete,
               fmt::format("it lists no field {} in {}", start.column, graph_.Label(start.asset)));
    }
  }

  bool IsAccountedFor(const Hop& hop) const {
    if (hop.column.empty() || SchemaLists(graph_.Find(hop.asset)->fields, hop.column)) return true;
    for (const AssetEdge& link : graph_.LinksFrom(hop.asset)) {
      if (link.whole) return true;
      for (const ColumnEdge& edge : link.columns) {
        if (!edge.from.empty() && ColumnsOverlap(edge.from, hop.column)) return true;
      }
    }
    return false;
  }

  void CheckArrival(const Hop& hop) {
    const Asset* asset = graph_.Find(hop.asset);
    if (asset != nullptr && !asset->cut.empty()) {
      AddDoubt(Doubt::Kind::kTruncated,
               fmt::format("of what reads {}, {}", graph_.Label(hop.asset), asset->cut));
    }
    // What lies between a feed and a product, or behind a product, needs no binding of its own.
    if (hop.parent < 0 || hop.inside_product || !checked_for_binding_.insert(hop.asset).second) return;
    if (!graph_.IsIgnored(hop.asset) && !graph_.LeadsToProduct(hop.asset)) {
      AddDoubt(Doubt::Kind::kUnbound,
               fmt::format("the change {} {}, which may belong to any product; list it under "
                           "lineage.products or lineage.ignore",
                           hop.doubt ? "may reach" : "reaches", hop.asset));
    }
  }

  void Cross(const Hop& hop, int at, const AssetEdge& link) {
    const bool inside =
        hop.inside_product || !graph_.ProductsOf(link.to).empty() || !graph_.ProductsOf(link.job).empty();
    const auto reach = [&](const std::string& column, const std::optional<Doubt>& doubt, bool steers,
                           bool copied = false) {
      if (!seen_.emplace(link.to, column, link.job, inside, doubt.has_value(), copied).second) return;
      trace_.hops.push_back({link.to, column, link.job, at, steers, inside, doubt, copied});
    };
    if (hop.column.empty()) return reach("", hop.doubt, false);
    for (const ColumnEdge& edge : link.columns) {
      if (edge.from.empty()) {
        const Doubt doubt{Doubt::Kind::kIncomplete, fmt::format("it does not say where {} of {} comes from",
                                                                edge.to, graph_.Label(link.to))};
        reach(Dotted(edge.to), hop.doubt.value_or(doubt), false);
      } else if (edge.from == "*" || ColumnsOverlap(edge.from, hop.column)) {
        reach(Dotted(edge.to) + (edge.copies ? PathBelow(hop.column, edge.from) : ""), hop.doubt,
              edge.to.empty(), edge.copies);
      }
    }
    if (link.copies_all_but && !IsCovered(hop.column, *link.copies_all_but))
      reach(hop.column, hop.doubt, false, true);
    if (const auto doubt = DoubtAbout(link, hop)) reach("", hop.doubt.value_or(*doubt), false);
  }

  std::optional<Doubt> DoubtAbout(const AssetEdge& link, const Hop& hop) const {
    const auto doubt = [&](Doubt::Kind kind, std::string_view problem) {
      return Doubt{
          kind, fmt::format("{} reads {}, but {}", graph_.Label(link.to), graph_.Label(link.from), problem)};
    };
    if (!link.gap.empty()) return doubt(Doubt::Kind::kIncomplete, link.gap);
    if (!link.whole && std::all_of(link.columns.begin(), link.columns.end(),
                                   [](const auto& edge) { return edge.from.empty(); })) {
      return doubt(Doubt::Kind::kIncomplete, "which columns is not recorded");
    }
    if (link.seen && *link.seen < oldest_) {
      return doubt(Doubt::Kind::kStale, fmt::format("how was last recorded on {}", FormatDate(*link.seen)));
    }
    if (hop.parent >= 0 && !graph_.Find(hop.asset)->fields.empty() && !IsAccountedFor(hop)) {
      return doubt(Doubt::Kind::kIncomplete, fmt::format("the latter's schema has no column {}", hop.column));
    }
    return std::nullopt;
  }

  const MergedGraph& graph_;
  Time oldest_;
  Trace trace_;
  std::set<std::tuple<std::string, std::string, std::string, bool, bool, bool>> seen_;
  std::set<std::string> said_;
  std::set<std::string> checked_for_binding_;
};

}  // namespace

std::string_view Name(Doubt::Kind kind) {
  static constexpr std::string_view kNames[] = {"empty",      "stale",       "truncated",
                                                "incomplete", "unreachable", "unbound"};
  return kNames[static_cast<int>(kind)];
}

std::string Doubt::Describe() const { return fmt::format("its lineage is {}: {}", Name(kind), detail); }

std::vector<const Hop*> Trace::PathTo(const Hop& hop) const {
  std::vector<const Hop*> path{&hop};
  while (path.back()->parent >= 0) path.push_back(&hops[path.back()->parent]);
  std::reverse(path.begin(), path.end());
  return path;
}

Trace Follow(const MergedGraph& graph, const std::string& asset, const std::string& column, Time oldest,
             const std::vector<std::string>& also) {
  return Tracer(graph, oldest).Run(asset, column, also);
}

}  // namespace weir::lineage
