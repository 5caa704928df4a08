#include "upkeep/pruning.h"

#include <fmt/core.h>

#include <algorithm>

#include "control/archive_objects.h"
#include "log/extent.h"

namespace weir::upkeep {
namespace {

constexpr int64_t kRowsPrunedAtOnce = 2000;

// Reports and decisions look these batches up.
constexpr std::string_view kReferredBatches =
    "SELECT coalesce(began, 0) FROM incidents UNION SELECT coalesce(last_seen, 0) FROM incidents "
    "UNION SELECT at FROM holds UNION SELECT covers_from FROM repairs "
    "UNION SELECT coalesce(covers_through, 0) FROM repairs UNION SELECT sequence FROM checkpoints "
    "UNION SELECT place_from FROM batches WHERE feed = ? AND role > 0 "
    "UNION SELECT place_through FROM batches WHERE feed = ? AND role > 0";

std::vector<store::Row> PrunableRows(const contain::Deps& deps, const std::string& feed,
                                     const RetentionOptions& options) {
  // The last row to expire stays, and the last that is gone: they say where a replay can start.
  const Sequence before =
      std::min(deps.tables.batches.LastExpired(feed), log::OldestPlaceInUse(deps.options, deps.tables, feed));
  Sequence folded;
  if (deps.options.archive) folded = control::ArchiveObjects(deps.tables.database).FoldedThrough(feed);
  const std::string sql = fmt::format(
      "SELECT sequence FROM batches WHERE feed = ? AND place_through < ? AND expired = 1 AND stream = 1 AND "
      "{} "
      "AND (archived = 0 OR sequence <= ?) AND sequence <> ? "
      "AND sequence NOT IN ({}) ORDER BY place_through LIMIT ?",
      options.keys ? "(idempotency_key IS NULL OR arrived <= ?)" : "idempotency_key IS NULL AND arrived <= ?",
      kReferredBatches);
  const int64_t arrived = options.keys ? ToMillis(deps.clock.Now() - *options.keys) : INT64_MAX;
  const auto query = [&](Sequence spared) {
    return deps.tables.database.Query(sql,
                                      {feed, before, arrived, folded, spared, feed, feed, kRowsPrunedAtOnce});
  };
  return query({}).empty() ? std::vector<store::Row>()
                           : query(log::LastGone(deps.options, deps.tables, feed));
}

}  // namespace

void PruneCatalogue(const contain::Deps& deps, const RetentionOptions& options) {
  store::Database& database = deps.tables.database;
  for (const std::string& feed : CataloguedFeeds(deps.tables)) {
    while (deps.tables.batches.LastExpired(feed) && !PrunableRows(deps, feed, options).empty()) {
      const std::unique_lock recalls(deps.locks.Catalogue(feed), std::try_to_lock);
      if (!recalls) break;
      const std::scoped_lock lock(deps.locks.Retention());
      deps.locks.RequireInForce();
      const std::vector<store::Row> rows = PrunableRows(deps, feed, options);
      database.Transaction([&] {
        for (const store::Row& row : rows) {
          database.Execute("DELETE FROM batches WHERE sequence = ?", {row[0]});
          database.Execute("DELETE FROM strays WHERE sequence = ?", {row[0]});
        }
      });
      if (std::ssize(rows) < kRowsPrunedAtOnce) break;
    }
  }
}

}  // namespace weir::upkeep
