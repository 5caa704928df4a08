#include "flow/engine.h"

#include <utility>

#include "flow/cluster/agreement.h"
#include "flow/cluster/placement.h"
#include "flow/containment.h"
#include "flow/erase/journal.h"
#include "flow/holds.h"

namespace weir::flow {
namespace {

void RegisterProduct(Engine& engine, const ProductOptions& product) {
  control::Ledger& ledger = engine.ledger;
  const std::optional<control::Product> known = ledger.products.Find(product.name);
  const Sequence end = ledger.batches.End().sequence;
  if (!known) ledger.products.Add(product.name, end);
  for (const auto& [feed, use] : product.inputs) {
    if (known && known->checkpoints.contains(feed)) continue;
    // Even `start: now` stops short of an open incident, so that the product inherits its hold.
    Sequence start = product.start_now ? end : ledger.batches.LastExpired(feed);
    for (const control::Incident& incident : ledger.incidents.Open(feed)) {
      start = std::min(start, std::max(Sequence{incident.began.value - 1}, ledger.batches.LastExpired(feed)));
    }
    ledger.products.SetCheckpoint(product.name, feed, {start, 0});
    if (start < end) ReopenForNewReader(engine, product, feed, start);
  }
}

}  // namespace

Engine::Engine(FileSystem& files, const Clock& clock, Options options, store::Database& database,
               std::string configuration)
    : files(files),
      clock(clock),
      options(std::move(options)),
      configuration(std::move(configuration)),
      ledger(database),
      lineage(lineage::DeclaredLineage(this->options.Declarations())),
      decisions_(DecisionsLock(database, this->configuration)) {}

void Engine::RecoverFolder() {
  // SQLite takes up commits that the last writer wrote and never synced, or whose sync failed. Copying
  // them into the database makes them durable before anything is built on them.
  if (!ledger.database.shared()) ledger.database.Query("PRAGMA wal_checkpoint(PASSIVE)");
  RemoveTree(files, folder.scratch());
  if (!KeepsLog(files, folder, ledger.database)) return;
  intake.WithLog([](log::Log&) {});
  FinishErasure(*this);
}

void Engine::Recover() {
  const std::scoped_lock lock(mutex);
  RecoverFolder();
  ledger.database.Transaction([&] {
    for (const ProductOptions& product : options.products) RegisterProduct(*this, product);
    ReviewHolds(*this);
  });
}

detect::Baseline Engine::LoadBaseline(const std::string& feed) {
  return detect::Baseline(options.Feed(feed).detect, ledger.feeds.Baseline(feed));
}

void Engine::WithBaseline(const std::string& feed, const std::function<void(detect::Baseline&)>& work,
                          bool anew) {
  const std::scoped_lock lock(mutex);
  auto cached = baselines_.extract(feed);
  const int64_t stored = ledger.feeds.BaselineVersion(feed);
  const bool current = cached && cached.mapped().version == stored;
  detect::Baseline baseline = anew ? detect::Baseline(options.Feed(feed).detect)
                                   : (current ? std::move(cached.mapped().baseline) : LoadBaseline(feed));
  lent_ = &baseline;
  lent_version_ = stored;
  work(baseline);
  // After a nested loan the version is not known, and the next one loads the baseline again.
  if (std::exchange(lent_, nullptr) == &baseline)
    baselines_.insert_or_assign(feed, CachedBaseline{std::move(baseline), lent_version_});
}

void Engine::SaveBaseline(const std::string& feed, const detect::Baseline& baseline) {
  const int64_t version = ledger.feeds.SetBaseline(feed, baseline.Save(), baseline.Summary());
  if (&baseline == lent_) lent_version_ = version;
}

void Engine::Record(control::Event event) {
  event.at = clock.Now();
  ledger.events.Add(event);
}

}  // namespace weir::flow
