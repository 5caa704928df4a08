#include "upkeep/pruning.h"

#include <algorithm>

#include "log/extent.h"

namespace weir::upkeep {
namespace {

constexpr int64_t kRowsPrunedAtOnce = 2000;

std::vector<Sequence> PrunableRows(const contain::Deps& deps, const std::string& feed,
                                   const RetentionOptions& options) {
  // The last row to expire stays, and the last that is gone: they say where a replay can start.
  const Sequence before =
      std::min(deps.tables.batches.LastExpired(feed), log::OldestPlaceInUse(deps.options, deps.tables, feed));
  Sequence folded;
  if (deps.options.archive) folded = deps.tables.archive_objects.FoldedThrough(feed);
  control::PruningLimits limits{.before = before, .folded = folded, .rows = kRowsPrunedAtOnce};
  if (options.keys) limits.keys_through = deps.clock.Now() - *options.keys;
  if (deps.tables.retention.Prunable(feed, limits).empty()) return {};
  limits.spared = log::LastGone(deps.options, deps.tables, feed);
  return deps.tables.retention.Prunable(feed, limits);
}

}  // namespace

void PruneCatalogue(const contain::Deps& deps, const RetentionOptions& options) {
  for (const std::string& feed : deps.tables.batches.FeedNames()) {
    while (deps.tables.batches.LastExpired(feed) && !PrunableRows(deps, feed, options).empty()) {
      const std::unique_lock recalls(deps.locks.Catalogue(feed), std::try_to_lock);
      if (!recalls) break;
      const std::scoped_lock lock(deps.locks.Retention());
      deps.locks.RequireInForce();
      const std::vector<Sequence> rows = PrunableRows(deps, feed, options);
      deps.tables.retention.Prune(rows);
      if (std::ssize(rows) < kRowsPrunedAtOnce) break;
    }
  }
}

}  // namespace weir::upkeep
