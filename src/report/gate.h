#pragma once

#include <optional>

#include <map>
#include <set>

#include "view/deps.h"

namespace weir::report {

struct Obstacle {
  std::string reason;
  std::string next;
  bool is_rebuild = false;
};

// Why products should not run. It remembers what it has looked up, so it is for one report.
class Obstacles {
 public:
  explicit Obstacles(const view::Deps& deps) : deps_(deps), rebuilds_(deps.tables.corrections.Rebuilds()) {}

  // Its own, and those of the products that it is built from. Adds the feeds of all of these to `feeds`.
  std::vector<Obstacle> Of(const config::ProductOptions& product, std::set<std::string>& feeds);

 private:
  const std::vector<Obstacle>& Own(const config::ProductOptions& product);
  void AddRebuilds(const config::ProductOptions& model, std::vector<Obstacle>& obstacles) const;

  const view::Deps& deps_;
  std::vector<control::Rebuild> rebuilds_;
  std::map<std::string, std::vector<Obstacle>> own_;
};

// In observe mode, or for a product that had all of the change before it was found to be affected.
std::vector<std::pair<control::Incident, control::Hold>> UnenforcedHolds(
    control::Tables& tables, const config::ProductOptions& product, const std::string& feed);

// Why a job should not trust this input now; empty if it may.
std::string InputDoubt(control::Tables& tables, const std::string& feed, Time now,
                       std::optional<Duration> fresh);

// ProductReport with `open`, the `reasons` why it is not, and `notes` on what is amiss and closes no gate.
// With `fresh`, each input must have been inspected that recently.
Json GateReport(const view::Deps& deps, const config::ProductOptions& product, Time now,
                std::optional<Duration> fresh);

}  // namespace weir::report
