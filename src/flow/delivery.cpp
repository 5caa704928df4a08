#include "flow/delivery.h"

#include <set>

#include "base/hash.h"
#include "flow/backlog.h"

namespace weir::flow {
namespace {

constexpr int64_t kParcelsPerCommit = 32;
constexpr Duration kFirstRetry = std::chrono::milliseconds(500);
constexpr Duration kLongestRetry = std::chrono::seconds(60);

void SyncFolders(FileSystem& files, const std::set<std::string>& folders) {
  for (const std::string& folder : folders) files.SyncDirectory(folder);
}

void PublishStaged(Engine& engine, const std::string& product) {
  const std::vector<control::StagedFile> staged = engine.ledger.products.Staged(product);
  if (staged.empty()) return;
  PublishFiles(engine.files, staged);
  engine.ledger.products.ClearStaged(product);
}

// Writes parcels until one has to be committed by itself, or fails.
std::vector<Receipt> WriteParcels(Engine& engine, Sink* sink, const std::vector<Parcel>& parcels,
                                  std::optional<Error>& failure) {
  std::vector<Receipt> receipts;
  try {
    for (const Parcel& parcel : parcels) {
      const bool nothing_left = parcel.view.rewritten && parcel.view.records == 0;
      if (sink == nullptr || nothing_left) {
        receipts.push_back({parcel.view.records});
        continue;
      }
      receipts.push_back(sink->Write(parcel, engine.files));
      if (!receipts.back().staged) break;  // It is visible already, so a crash would repeat it.
    }
  } catch (const Error& error) {
    failure = error;
  }
  return receipts;
}

void NoteSinkHealth(Engine& engine, const std::string& product, const control::Product& before,
                    const std::optional<Error>& failure) {
  if (!failure && before.sink_error.empty()) return;
  const int64_t failures = failure ? before.sink_failures + 1 : 0;
  const Duration wait =
      std::min(kLongestRetry, kFirstRetry * (1 << std::min<int64_t>(before.sink_failures, 10)));
  engine.ledger.database.Transaction([&] {
    engine.ledger.products.SetSinkError(product, failure ? failure->what() : "", failures,
                                        engine.clock.Now() + wait);
    if (failures > 1) return;
    engine.Record({.type = failure ? "sink_failed" : "sink_recovered",
                   .message = failure
                                  ? fmt::format("Delivery to {} failed, and its records wait in the log: {}",
                                                product, failure->what())
                                  : fmt::format("Delivery to {} works again", product),
                   .detail = Json::Object({{"product", product}})});
  });
}

}  // namespace

void PublishFiles(FileSystem& files, const std::vector<control::StagedFile>& staged) {
  std::set<std::string> sources;
  std::set<std::string> targets;
  for (const control::StagedFile& file : staged) {
    const std::string target = DirectoryName(file.final_path);
    if (files.Stat(file.path)) {
      if (!files.Stat(target)) MakeDirectories(files, target);
      files.Rename(file.path, file.final_path);
    } else if (!files.Stat(target)) {
      continue;  // Published before a crash, and taken away with its folder since.
    }
    sources.insert(DirectoryName(file.path));
    targets.insert(target);
  }
  SyncFolders(files, targets);
  SyncFolders(files, sources);
}

std::vector<Parcel> NextParcels(Engine& engine, const ProductOptions& product, int64_t limit,
                                Sequence until) {
  std::vector<Parcel> parcels;
  std::vector<Chain> chains;
  {
    const std::scoped_lock lock(engine.mutex);
    const control::Product position = engine.ledger.products.Get(product.name);
    for (control::Batch& batch :
         Backlog(engine, product, position, std::min(until, ReleasedThrough(engine, product)), limit)) {
      if (static_cast<int64_t>(parcels.size()) == limit) break;
      chains.push_back(ChainFor(engine, product, batch));
      const bool owed = engine.ledger.evidence.IsOwed(product.name, batch.sequence);
      parcels.push_back({product.name, position.generation, std::move(batch), {}, owed});
    }
  }
  for (size_t i = 0; i < parcels.size(); ++i) {
    try {
      parcels[i].view = engine.views.Get(parcels[i].batch, chains[i]);
      RequireAsInspected(parcels[i].batch, parcels[i].view);
      // What is compared with the approved digest is measured, not copied.
      if (parcels[i].verify) parcels[i].view.sha256 = Sha256Hex(*parcels[i].view.open());
    } catch (const Error&) {
      if (i == 0) throw;
      parcels.resize(i);  // Those before it can go.
    }
  }
  return parcels;
}

void CommitParcels(Engine& engine, const std::vector<Parcel>& parcels, const std::vector<Receipt>& receipts) {
  if (receipts.empty()) return;
  std::set<std::string> folders;
  for (const Receipt& receipt : receipts) {
    if (receipt.staged) folders.insert(DirectoryName(receipt.staged->path));
  }
  SyncFolders(engine.files, folders);

  control::Ledger& ledger = engine.ledger;
  const std::string& product = parcels.front().product;
  ledger.database.Transaction([&] {
    control::Product position = ledger.products.Get(product);
    for (size_t i = 0; i < receipts.size(); ++i) {
      const Parcel& parcel = parcels[i];
      control::Checkpoint& checkpoint = position.checkpoints[parcel.batch.feed];
      WEIR_CHECK(parcel.generation == position.generation && checkpoint.sequence < parcel.batch.from);
      checkpoint = {parcel.batch.through, checkpoint.records + receipts[i].records};
      ledger.products.SetCheckpoint(product, parcel.batch.feed, checkpoint);
      if (receipts[i].staged) ledger.products.Stage(product, *receipts[i].staged);
      // Also without `verify`: the promise may have been made while the parcel was on its way.
      ledger.evidence.MarkDelivered(product, parcel.batch.sequence, receipts[i].records, parcel.view.sha256);
    }
  });
}

Delivered DeliverParcels(Engine& engine, const std::string& name, Sink* sink, const DeliveryOptions& options,
                         const ParcelSource& next) {
  Delivered delivered;
  const control::Product before = engine.ledger.products.Get(name);
  const Duration wait = before.retry_at - engine.clock.Now();
  if (options.wait_for_retry && !before.sink_error.empty() && wait > Duration(0) && wait <= kLongestRetry)
    return delivered;

  const Sequence until = std::min(options.until, engine.ledger.batches.End().sequence);
  try {
    PublishStaged(engine, name);
    while (!delivered.failure && (options.stop == nullptr || !*options.stop)) {
      const std::vector<Parcel> parcels = next(kParcelsPerCommit, until);
      if (parcels.empty()) break;
      const std::vector<Receipt> receipts = WriteParcels(engine, sink, parcels, delivered.failure);
      {
        const std::scoped_lock deciding(engine.mutex);
        CommitParcels(engine, parcels, receipts);
      }
      for (const Receipt& receipt : receipts) delivered.records += receipt.records;
      delivered.batches += static_cast<int64_t>(receipts.size());
      PublishStaged(engine, name);
    }
  } catch (const Error& error) {
    delivered.failure = error;
  }
  NoteSinkHealth(engine, name, before, delivered.failure);
  return delivered;
}

Delivered Deliver(Engine& engine, const ProductOptions& product, const DeliveryOptions& options) {
  if (product.sink && product.sink->IsPulled()) return {};
  const std::scoped_lock lock(engine.DeliveryLock(product.name));
  return DeliverParcels(
      engine, product.name, product.sink.get(), options,
      [&](int64_t limit, Sequence until) { return NextParcels(engine, product, limit, until); });
}

}  // namespace weir::flow
