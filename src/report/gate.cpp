#include "report/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "contain/containment.h"
#include "inspect/baselines.h"
#include "report/reports.h"
#include "report/uncorrected.h"

namespace weir::report {
namespace {

struct Obstacle {
  std::string reason;
  std::string next;
};

// In observe mode, or for a product that had all of the change before it was found to be affected.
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

// Why a job should not trust this input now; empty if it may.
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
             ? fmt::format("the last batch of {} was inspected {} ago", feed, FormatDuration(age))
             : "";
}

void AddNotes(const view::Deps& deps, const config::ProductOptions& product, const std::string& feed,
              Time now, std::vector<std::string>& notes) {
  control::Tables& tables = deps.tables;
  std::optional<detect::Finding> late = inspect::LoadBaseline(deps.options, tables, feed).Overdue(now);
  for (const control::StoredFinding& stored : tables.findings.OfKind(feed, detect::Kind::kStale, {})) {
    if (!late && !stored.finding.field && !stored.over && !stored.incident) late = stored.finding;
  }
  if (late) notes.push_back(fmt::format("{} is overdue: {}", feed, late->message));
  for (const std::string& problem : contain::SourceProblems(tables, feed))
    notes.push_back(fmt::format("{}: {}", feed, problem));
  if (!product.Observes(deps.options.Feed(feed))) return;
  for (const auto& [incident, hold] : UnenforcedHolds(tables, product, feed))
    notes.push_back(
        fmt::format("incident {} concerns it and does not hold it: {}", incident.name(), hold.reason));
}

}  // namespace

Json GateReport(const view::Deps& deps, const config::ProductOptions& product, Time now,
                std::optional<Duration> fresh) {
  std::vector<Obstacle> obstacles = ObstaclesOf(deps, product);
  std::vector<std::string> notes;
  std::set<std::string> feeds;
  for (const auto& [feed, use] : product.inputs) {
    feeds.insert(feed);
    AddNotes(deps, product, feed, now, notes);
  }
  for (const std::string& name : deps.lineage.Parents(product.name)) {
    const config::ProductOptions& parent = deps.options.Product(name);
    for (const Obstacle& obstacle : ObstaclesOf(deps, parent))
      obstacles.push_back(
          {fmt::format("it is built from {}, which is stopped ({})", name, obstacle.reason), obstacle.next});
    for (const auto& [feed, use] : parent.inputs) feeds.insert(feed);
  }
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
