#include "report/models.h"

#include <algorithm>

#include "report/gate.h"
#include "report/uncorrected.h"

namespace weir::report {
namespace {

bool IsSourceCorrected(const view::Deps& deps, const control::Rebuild& rebuild) {
  return !deps.options.Fillers(rebuild.feed).empty() ||
         std::ranges::none_of(
             UncorrectedProducts(deps, deps.tables.incidents.Get(rebuild.incident)),
             [&](const std::string& name) { return deps.options.Product(name).model.has_value(); });
}

// PostgreSQL drops such a view when dbt replaces the table.
bool IsBelowATable(const config::Options& options, const config::ProductOptions& view) {
  return std::ranges::any_of(options.Ancestors(view), [](const config::ProductOptions* ancestor) {
    return ancestor->model && !ancestor->model->node.is_live();
  });
}

}  // namespace

std::vector<std::string> ModelsToExclude(const view::Deps& deps, Time now) {
  std::set<std::string>
      doubted;  // A feed that has never sent stops nobody, since its table may have older rows.
  for (const config::FeedOptions& feed : deps.options.feeds) {
    if (!deps.tables.batches.Latest(feed.name, 1).empty() &&
        !InputDoubt(deps.tables, feed.name, now, {}).empty())
      doubted.insert(feed.name);
  }
  Obstacles obstacles(deps);
  std::set<size_t> needed;
  std::vector<std::string> excluded;
  for (auto place = deps.options.models.rbegin(); place != deps.options.models.rend(); ++place) {
    const config::ProductOptions& product = deps.options.products[*place];
    const config::Model& model = product.model.value();
    std::set<std::string> feeds;
    const bool shut =
        !obstacles.Of(product, feeds).empty() || std::ranges::find_first_of(feeds, doubted) != feeds.end();
    if (shut && !(model.node.is_live() && needed.contains(*place))) {
      excluded.push_back(model.node.selector);
    } else {
      needed.insert(model.parents.begin(), model.parents.end());
    }
  }
  std::ranges::sort(excluded);
  return excluded;
}

std::vector<DueRebuild> DueRebuilds(const view::Deps& deps) {
  Obstacles obstacles(deps);
  const std::vector<control::Rebuild> all = deps.tables.corrections.Rebuilds();
  std::vector<DueRebuild> due;
  for (const control::Rebuild& rebuild : all) {
    const config::ProductOptions* product = deps.options.FindProduct(rebuild.product);
    if (product == nullptr || !product->model) continue;
    std::set<std::string> feeds;
    DueRebuild one{rebuild, &*product->model,
                   std::ranges::all_of(obstacles.Of(*product, feeds), &Obstacle::is_rebuild) &&
                       IsSourceCorrected(deps, rebuild)};
    for (const config::ProductOptions* ancestor : deps.options.Ancestors(*product)) {
      if (!ancestor->model || !ancestor->Reads(rebuild.feed)) continue;
      const lineage::dbt::Node& node = ancestor->model->node;
      const bool is_due = std::ranges::count(all, ancestor->name, &control::Rebuild::product) != 0;
      one.ready &= !is_due || node.refreshes;
      if (is_due || (node.is_live() ? IsBelowATable(deps.options, *ancestor) : !node.keeps_rows()))
        one.nodes.push_back(&node);
    }
    one.nodes.push_back(&one.model->node);
    due.push_back(std::move(one));
  }
  return due;
}

Json RebuildReport(const view::Deps& deps, IncidentId incident) {
  Json models = Json::Array();
  std::set<std::string> select;
  for (const DueRebuild& due : DueRebuilds(deps)) {
    if (incident && due.rebuild.incident != incident) continue;
    const bool refreshes = due.model->node.refreshes;
    models.Push(Json::Object({{"name", due.rebuild.product},
                              {"incident", std::to_string(due.rebuild.incident.value)},
                              {"how", refreshes ? "full_refresh" : "by_hand"},
                              {"reason", due.rebuild.reason},
                              {"ready", due.ready}}));
    for (const lineage::dbt::Node* node : due.nodes) {
      if (due.ready && refreshes && node->materialized != "ephemeral") select.insert(node->selector);
    }
  }
  return Json::Object({{"models", models}, {"select", std::vector(select.begin(), select.end())}});
}

}  // namespace weir::report
