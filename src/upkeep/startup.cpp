#include "upkeep/startup.h"

#include <algorithm>

#include "base/files.h"
#include "cluster/placement.h"
#include "contain/apply.h"
#include "contain/containment.h"
#include "control/migrations/migrations.h"
#include "log/archive/catalogue.h"
#include "upkeep/erase/journal.h"

namespace weir::upkeep {
namespace {

void RegisterProduct(const contain::Deps& deps, const config::ProductOptions& product) {
  control::Tables& tables = deps.tables;
  const std::optional<control::Product> known = tables.products.Find(product.name);
  const Sequence end = tables.batches.End().sequence;
  if (!known) tables.products.Add(product.name, end);
  for (const auto& [feed, use] : product.inputs) {
    if (known && known->checkpoints.contains(feed)) {
      // It may have begun to use other fields while it was behind.
      if (!tables.batches.After(feed, known->At(feed), end, 1).empty())
        contain::ReopenForReader(deps, product, feed, known->At(feed));
      continue;
    }
    // Even `start: now` stops short of an open incident, so that the product inherits its hold.
    Sequence start = product.start_now ? end : tables.batches.LastExpired(feed);
    for (const control::Incident& incident : tables.incidents.Open(feed)) {
      start = std::min(start, std::max(Sequence{incident.began.value - 1}, tables.batches.LastExpired(feed)));
    }
    tables.products.SetCheckpoint(product.name, feed, {start, 0});
    if (start < end) contain::ReopenForReader(deps, product, feed, start);
  }
}

void RecoverFolder(const Deps& deps) {
  store::Database& database = deps.tables.database;
  // SQLite takes up commits that the last writer wrote and never synced, or whose sync failed. Copying
  // them into the database makes them durable before anything is built on them.
  if (!database.shared()) store::CheckpointSqlite(database);
  RemoveTree(deps.files, deps.options.state.scratch());
  if (!cluster::KeepsLog(deps.files, deps.options.state, deps.tables)) return;
  deps.intake.WithLog([](log::SegmentLog&) {});
  FinishErasure(deps);
}

// Nobody knows any more what was held, what the repairs were, or what the products have.
void HoldAllAfterLoss(const contain::Deps& deps) {
  using control::EventType;
  const auto latest = deps.tables.events.LatestOf(EventType::kControlLost, EventType::kControlRebuilt);
  if (!latest || latest->type != EventType::kControlLost) return;
  const detect::Finding loss{
      .kind = detect::Kind::kCheckFailed,
      .severity = detect::Severity::kBreaking,
      .subject = "control state",
      .sequence = {1},
      .message =
          "the control state was empty beside a log, so its holds, repairs, baselines, tokens and "
          "checkpoints are lost. Move the state folder away and `weir restore` a backup, or accept this "
          "to deliver the whole log again",
      .expected = "the control state",
      .observed = "an empty one"};
  for (const config::FeedOptions& feed : deps.options.feeds)
    contain::Contain(deps, feed.name, deps.tables.batches.End().sequence, {.findings = {loss}});
  deps.tables.Record(
      {.type = EventType::kControlRebuilt, .message = "Rebuilt the list of batches from the log"});
}

}  // namespace

void NoteLostControlState(FileSystem& files, const config::StateFolder& folder, store::Database& database,
                          const Clock& clock) {
  // In this order: a new installation makes its tables before its log.
  if (!files.Stat(folder.log()) || control::HasTables(database)) return;
  database.Transaction([&] {
    control::Tables(database, clock)
        .Record({.type = control::EventType::kControlLost,
                 .message = "Found an empty control state beside a log"});
  });
}

void StartUp(const Deps& deps, cluster::StartReason reason) {
  store::Database& database = deps.tables.database;
  const std::string& configuration = deps.locks.configuration();
  const auto recalled = log::RecallForReaders(deps.options, deps.tables, deps.locks);
  const bool leads = !database.shared() || cluster::MayPutInForce(deps.tables, configuration, reason);
  if (leads && reason != cluster::StartReason::kCommand && config::UsesEmbeddedLog(deps.options))
    cluster::TryToKeepLog(deps.files, deps.options.state, deps.tables);
  RecoverFolder(deps);
  if (!leads) return;

  const std::scoped_lock nothing_expires(deps.locks.Retention());
  database.Transaction([&] {
    if (database.shared()) cluster::PutInForce(deps.tables, configuration);
    for (const config::ProductOptions& product : deps.options.products) RegisterProduct(deps, product);
    HoldAllAfterLoss(deps);
    contain::ApplyToOpen(deps, incident::ReviewHolds());
  });
}

}  // namespace weir::upkeep
