#include "flow/pruning.h"

#include <fmt/core.h>

#include <algorithm>

#include "flow/archive/catalogue.h"
#include "flow/archive/objects.h"

namespace weir::flow {
namespace {

constexpr int64_t kRowsPrunedAtOnce = 2000;

// Reports and decisions look these batches up.
constexpr std::string_view kReferredBatches =
    "SELECT coalesce(began, 0) FROM incidents UNION SELECT coalesce(last_seen, 0) FROM incidents "
    "UNION SELECT at FROM holds UNION SELECT covers_from FROM repairs "
    "UNION SELECT coalesce(covers_through, 0) FROM repairs UNION SELECT sequence FROM checkpoints "
    "UNION SELECT place_from FROM batches WHERE feed = ? AND role > 0 "
    "UNION SELECT place_through FROM batches WHERE feed = ? AND role > 0";

std::vector<store::Row> PrunableRows(Engine& engine, const std::string& feed,
                                     const RetentionOptions& options) {
  // The last row to expire stays, and the last that is gone: they say where a replay can start.
  const Sequence before = std::min(engine.ledger.batches.LastExpired(feed), OldestPlaceInUse(engine, feed));
  Sequence folded;
  if (engine.options.archive) folded = ArchiveObjects(engine.ledger.database).FoldedThrough(feed);
  const std::string sql = fmt::format(
      "SELECT sequence FROM batches WHERE feed = ? AND place_through < ? AND expired = 1 AND stream = 1 AND "
      "{} "
      "AND (archived = 0 OR sequence <= ?) AND sequence <> ? "
      "AND sequence NOT IN ({}) ORDER BY place_through LIMIT ?",
      options.keys ? "(idempotency_key IS NULL OR arrived <= ?)" : "idempotency_key IS NULL AND arrived <= ?",
      kReferredBatches);
  const int64_t arrived = options.keys ? ToMillis(engine.clock.Now() - *options.keys) : INT64_MAX;
  const auto query = [&](Sequence spared) {
    return engine.ledger.database.Query(
        sql, {feed, before, arrived, folded, spared, feed, feed, kRowsPrunedAtOnce});
  };
  return query({}).empty() ? std::vector<store::Row>() : query(LastGone(engine, feed));
}

}  // namespace

Sequence OldestPlaceInUse(Engine& engine, const std::string& feed) {
  control::Ledger& ledger = engine.ledger;
  Sequence oldest = control::kEndOfLog;
  for (const ProductOptions* product : engine.options.Readers(feed))
    oldest = std::min(oldest, Sequence{ledger.products.Get(product->name).At(feed).value + 1});
  for (const control::Incident& incident : ledger.incidents.Unresolved()) {
    if (incident.feed == feed) oldest = std::min(oldest, incident.began);
  }
  for (const control::Batch& batch : ledger.batches.Uninspected(feed, 1))
    oldest = std::min(oldest, batch.from);
  return oldest;
}

Sequence LastGone(Engine& engine, const std::string& feed) {
  if (!engine.options.archive) return engine.ledger.batches.LastExpired(feed);
  return {engine.ledger.database
              .QueryValue(
                  "SELECT max(place_through) FROM batches WHERE feed = ? AND expired = 1 AND archived = 0 "
                  "AND role IN (0, 2)",
                  {feed})
              .integer()};
}

void PruneCatalogue(Engine& engine, const RetentionOptions& options) {
  store::Database& database = engine.ledger.database;
  for (const std::string& feed : CataloguedFeeds(engine)) {
    while (engine.ledger.batches.LastExpired(feed) && !PrunableRows(engine, feed, options).empty()) {
      const std::unique_lock recalls(CatalogueLock(engine, feed), std::try_to_lock);
      if (!recalls) break;
      const std::scoped_lock lock(engine.mutex);  // No replay can move a checkpoint back meanwhile.
      const std::vector<store::Row> rows = PrunableRows(engine, feed, options);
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

}  // namespace weir::flow
