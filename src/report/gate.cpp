#include "report/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "contain/containment.h"
#include "contain/impact.h"
#include "deliver/loading.h"
#include "inspect/baselines.h"
#include "report/findings.h"
#include "report/incidents.h"
#include "report/status.h"
#include "report/uncorrected.h"

namespace weir::report {
namespace {

// Empty if the sink has all that it should. A stream always has pieces on their way, so those don't count.
std::string Undelivered(control::Tables& tables, const config::ProductOptions& product,
                        const control::Product& position) {
  if (tables.evidence.LastPromisedTo(product.name)) return "an approved replay";
  for (const auto& [feed, use] : product.inputs) {
    for (const control::Batch& next : tables.batches.After(feed, position.At(feed), control::kEndOfLog, 1)) {
      if (!next.stream && next.inspected) return fmt::format("{} of {}", next.name, feed);
    }
  }
  const std::vector<control::StagedFile> staged = tables.products.Staged(product.name);
  const auto streams = [&](const auto& input) {
    return std::ranges::any_of(tables.batches.Latest(input.first, 1), &control::Batch::stream);
  };
  return staged.empty() || std::ranges::any_of(product.inputs, streams) ? ""
                                                                        : BaseName(staged.front().final_path);
}

// What keeps the product's own data from it.
std::vector<Obstacle> StopsOf(control::Tables& tables, const config::ProductOptions& product) {
  std::vector<Obstacle> obstacles;
  for (const control::Hold& hold : tables.incidents.EnforcedHolds(product.name)) {
    obstacles.push_back({fmt::format("incident {} holds it because {}", hold.incident.value, hold.reason),
                         NextCommand(tables, tables.incidents.Get(hold.incident))});
  }
  for (const control::Wait& wait : tables.waits.Of(product.name)) {
    if (product.Reads(wait.feed))
      obstacles.push_back({"records wait for the next ones, because " + wait.reason, "weir check"});
  }
  if (!product.sink) return obstacles;
  const control::Product position = tables.products.Get(product.name);
  if (!position.sink_error.empty()) {
    obstacles.push_back({"delivery to it is failing: " + position.sink_error, "weir doctor"});
  } else if (obstacles.empty() && !tables.corrections.Of(product.name).empty()) {
    obstacles.push_back({"rows that it has loaded have yet to be corrected", "weir check"});
  } else if (!product.sink->pulled && obstacles.empty()) {
    if (std::string lacking = Undelivered(tables, product, position); !lacking.empty())
      obstacles.push_back({lacking + " has yet to reach it", "weir check"});
  }
  return obstacles;
}

// Those, and what is known to be bad in the data that it has.
std::vector<Obstacle> ObstaclesOf(const view::Deps& deps, const config::ProductOptions& product) {
  std::vector<Obstacle> obstacles = StopsOf(deps.tables, product);
  for (Uncorrected& one : UncorrectedOf(deps, product))
    obstacles.push_back({std::move(one.reason), std::move(one.next)});
  for (const auto& [feed, use] : product.inputs) {
    if (product.Observes(deps.options.Feed(feed))) continue;
    for (const auto& [incident, hold] : UnenforcedHolds(deps.tables, product, feed)) {
      obstacles.push_back(
          {fmt::format("it got the changed records of incident {}, and {}", incident.name(), hold.reason),
           NextCommand(deps.tables, incident)});
    }
  }
  return obstacles;
}

void AddNotes(const view::Deps& deps, const config::ProductOptions& product, const std::string& feed,
              Time now, std::vector<std::string>& notes) {
  control::Tables& tables = deps.tables;
  std::optional<detect::Finding> late = inspect::LoadBaseline(deps.options, tables, feed).Overdue(now);
  for (const control::StoredFinding& stored : tables.findings.OfKind(feed, detect::Kind::kStale, {})) {
    if (!late && !stored.finding.field && !stored.over && !stored.incident) late = stored.finding;
  }
  for (const control::Snooze& snooze : tables.snoozes.Unended(feed)) {
    for (const control::StoredFinding& stored : tables.findings.HiddenBy(feed, snooze.id)) {
      if (stored.over || stored.snoozed_severity != detect::Severity::kBreaking) continue;
      notes.push_back(fmt::format("{} has snoozed {} until {}, which lets this through: {}", snooze.by,
                                  snooze.subject(), FormatTime(snooze.until),
                                  Discretion(deps.options, tables).Shown(stored).message));
    }
  }
  if (late) notes.push_back(fmt::format("{} is overdue: {}", feed, late->message));
  for (const std::string& problem : contain::SourceProblems(tables, feed))
    notes.push_back(fmt::format("{}: {}", feed, problem));
  if (!product.Observes(deps.options.Feed(feed))) return;
  for (const auto& [incident, hold] : UnenforcedHolds(tables, product, feed))
    notes.push_back(
        fmt::format("incident {} concerns it and does not hold it: {}", incident.name(), hold.reason));
}

void AddNotesOnWithholding(const view::Deps& deps, const config::ProductOptions& product,
                           std::vector<std::string>& notes) {
  for (const auto& [feed, use] : product.inputs) {
    const bool withholds = !deps.options.Loaders(feed).empty();
    if ((!product.model && !product.Loads(feed)) || (!withholds && !deps.options.Fillers(feed).empty()))
      continue;
    for (const control::StoredFinding& stored : deliver::FindingsThatHoldModels(deps, feed)) {
      const lineage::Impact impact = contain::ImpactOn(deps, product, feed, stored.finding, stored.at);
      const bool shows_it = impact.holds() && product.model && product.model->node.materialized == "view";
      if (!stored.finding.field || !(impact.passes || shows_it)) continue;
      notes.push_back(fmt::format("{} {}, which is {} until incident {} is settled",
                                  shows_it ? "as a view it still reads" : "it only passes on",
                                  stored.finding.field->str(), withholds ? "left empty" : "wrong",
                                  stored.incident.value));
    }
  }
}

}  // namespace

std::vector<std::pair<control::Incident, control::Hold>> UnenforcedHolds(
    control::Tables& tables, const config::ProductOptions& product, const std::string& feed) {
  std::vector<std::pair<control::Incident, control::Hold>> holds;
  for (const control::Incident& incident : tables.incidents.Open(feed)) {
    for (const control::Hold& hold : tables.incidents.Holds(incident.id)) {
      if (hold.product == product.name && !hold.enforced) holds.emplace_back(incident, hold);
    }
  }
  return holds;
}

std::string InputDoubt(control::Tables& tables, const std::string& feed, Time now,
                       std::optional<Duration> fresh) {
  const control::Feed stored = tables.feeds.Get(feed);
  if (!stored.stalled.empty()) return stored.stalled;
  for (const control::Batch& batch : tables.batches.Uninspected(feed, 1)) {
    if (!batch.stream || !stored.inspected_at)
      return fmt::format("{} has landed in {} and is not inspected yet", batch.name, feed);
  }
  if (!stored.inspected_at) return fmt::format("{} has never sent a batch", feed);
  const Duration age = now - *stored.inspected_at;
  return fresh && age > *fresh
             ? fmt::format("the last batch of {} was inspected {} ago", feed, FormatAge(age))
             : "";
}

void Obstacles::AddRebuilds(const config::ProductOptions& model, std::vector<Obstacle>& obstacles) const {
  const std::vector<const config::ProductOptions*> ancestors = deps_.options.Ancestors(model);
  for (const control::Rebuild& rebuild : rebuilds_) {
    if (!model.Reads(rebuild.feed) || model.Observes(deps_.options.Feed(rebuild.feed))) continue;
    const auto was_held = [&] { return deps_.tables.hold_ends.Has(rebuild.incident, model.name); };
    const bool reads_it = std::ranges::count(ancestors, rebuild.product, &config::ProductOptions::name) != 0;
    if (rebuild.passes ? reads_it && was_held() : rebuild.product == model.name) {
      obstacles.push_back({fmt::format("{} needs a rebuild after incident {}, because {}", rebuild.product,
                                       rebuild.incident.value, rebuild.reason),
                           "weir dbt rebuild", /*is_rebuild=*/true});
    }
  }
}

const std::vector<Obstacle>& Obstacles::Own(const config::ProductOptions& product) {
  const auto [own, is_new] = own_.try_emplace(product.name);
  if (is_new) own->second = ObstaclesOf(deps_, product);
  if (is_new && product.model && !rebuilds_.empty()) AddRebuilds(product, own->second);
  return own->second;
}

std::vector<Obstacle> Obstacles::Of(const config::ProductOptions& product, std::set<std::string>& feeds) {
  std::vector<Obstacle> obstacles = Own(product);
  std::vector<const config::ProductOptions*> parents;
  if (product.model) {
    parents = deps_.options.Ancestors(product);
  } else {
    for (const std::string& name : deps_.lineage.Parents(product.name))
      parents.push_back(&deps_.options.Product(name));
  }
  for (const auto& [feed, use] : product.inputs) feeds.insert(feed);
  for (const config::ProductOptions* parent : parents) {
    if (parent->model && parent->model->node.is_live())
      continue;  // A view that is stopped does not fall behind.
    for (const Obstacle& obstacle : Own(*parent)) {
      obstacles.push_back(
          {fmt::format("it is built from {}, which is stopped ({})", parent->name, obstacle.reason),
           obstacle.next, obstacle.is_rebuild});
    }
    for (const auto& [feed, use] : parent->inputs) feeds.insert(feed);
  }
  return obstacles;
}

Json GateReport(const view::Deps& deps, const config::ProductOptions& product, Time now,
                std::optional<Duration> fresh) {
  std::set<std::string> feeds;
  std::vector<Obstacle> obstacles = Obstacles(deps).Of(product, feeds);
  std::vector<std::string> notes;
  for (const auto& [feed, use] : product.inputs) AddNotes(deps, product, feed, now, notes);
  AddNotesOnWithholding(deps, product, notes);
  for (const std::string& feed : feeds) {
    if (std::string doubt = InputDoubt(deps.tables, feed, now, product.Reads(feed) ? fresh : std::nullopt);
        !doubt.empty())
      obstacles.push_back({std::move(doubt), "weir check"});
  }
  Json report = ProductReport(deps, product);
  Json reasons = Json::Array();
  for (const Obstacle& obstacle : obstacles) reasons.Push(obstacle.reason);
  if (!obstacles.empty()) report.Set("next", obstacles.front().next);
  report.Set("open", obstacles.empty());
  report.Set("reasons", std::move(reasons));
  report.Set("notes", notes);
  return report;
}

}  // namespace weir::report
