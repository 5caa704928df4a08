#include "flow/engine.h"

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

Engine::Engine(FileSystem& files, const Clock& clock, Options options, store::Database& database)
    : files(files),
      clock(clock),
      options(std::move(options)),
      ledger(database),
      lineage(lineage::DeclaredLineage(this->options.Declarations())) {
  for (const ProductOptions& product : this->options.products) delivery_locks_[product.name];
}

void Engine::Recover() {
  const std::scoped_lock lock(mutex);
  // SQLite takes up commits that the last writer wrote and never synced, or whose sync failed. Copying
  // them into the database makes them durable before anything is built on them.
  ledger.database.Query("PRAGMA wal_checkpoint(PASSIVE)");
  RemoveTree(files, folder.scratch());
  intake.WithLog([](log::Log&) {});
  FinishErasure(*this);
  ledger.database.Transaction([&] {
    for (const ProductOptions& product : options.products) RegisterProduct(*this, product);
    ReviewHolds(*this);
  });
}

detect::Baseline Engine::LoadBaseline(const std::string& feed) {
  return detect::Baseline(options.Feed(feed).detect, ledger.feeds.Baseline(feed));
}

void Engine::WithBaseline(const std::string& feed, const std::function<void(detect::Baseline&)>& work) {
  const std::scoped_lock lock(mutex);
  auto cached = baselines_.extract(feed);
  detect::Baseline baseline = cached ? std::move(cached.mapped()) : LoadBaseline(feed);
  work(baseline);
  baselines_.insert_or_assign(feed, std::move(baseline));
}

void Engine::SaveBaseline(const std::string& feed, const detect::Baseline& baseline) {
  const Json described = baseline.Describe();
  ledger.feeds.SetBaseline(
      feed, baseline.Save(),
      Json::Object({{"batches", described["batches"]}, {"learning", described["learning"]}}));
}

void Engine::Record(control::Event event) {
  event.at = clock.Now();
  ledger.events.Add(event);
}

}  // namespace weir::flow
