#include "flow/delivery.h"

#include <set>

#include "flow/backlog.h"
#include "flow/cluster/placement.h"
#include "flow/cluster/roster.h"
#include "flow/kafka/lanes.h"
#include "flow/product_chains.h"
#include "time/schedule.h"

namespace weir::flow {
namespace {

constexpr int64_t kParcelsPerCommit = 32;
// Small ones share a commit with more, once the sink has shown that it takes all that it is given.
constexpr int64_t kSmallParcelsPerCommit = 512;
constexpr int64_t kSmallParcelsBytes = 32 << 20;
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
    while (receipts.size() < parcels.size()) {
      const Parcel& parcel = parcels[receipts.size()];
      const bool nothing_left = parcel.view.records == 0 && (parcel.view.rewritten || parcel.batch.offsets);
      if (sink == nullptr || nothing_left) {
        receipts.push_back({parcel.view.records});
        continue;
      }
      for (Receipt& receipt : sink->WriteFirst(std::span(parcels).subspan(receipts.size()), engine.files))
        receipts.push_back(std::move(receipt));
      if (!receipts.back().staged) break;  // It is visible already, so a crash would repeat it.
    }
  } catch (const Error& error) {
    failure = error;
  }
  std::set<std::string> folders;
  for (const Receipt& receipt : receipts) {
    if (receipt.staged) folders.insert(DirectoryName(receipt.staged->path));
  }
  SyncFolders(engine.files, folders);
  return receipts;
}

}  // namespace

Duration RetryPause(int64_t earlier_failures) {
  return std::min(kLongestRetry, kFirstRetry * (1 << std::min<int64_t>(earlier_failures, 10)));
}

void NoteSinkHealth(Engine& engine, const std::string& product, const control::Product& before,
                    const std::optional<Error>& failure) {
  if (!failure && before.sink_error.empty()) return;
  const int64_t failures = failure ? before.sink_failures + 1 : 0;
  engine.ledger.database.Transaction([&] {
    engine.ledger.products.SetSinkError(product, failure ? failure->what() : "", failures,
                                        engine.clock.Now() + RetryPause(before.sink_failures));
    if (failures > 1) return;
    engine.Record({.type = failure ? "sink_failed" : "sink_recovered",
                   .message = failure
                                  ? fmt::format("Delivery to {} failed, and its records wait in the log: {}",
                                                product, failure->what())
                                  : fmt::format("Delivery to {} works again", product),
                   .detail = Json::Object({{"product", product}})});
  });
}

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
    const bool promised = static_cast<bool>(engine.ledger.evidence.LastOwedTo(product.name));
    ProductChains fitted(engine, product);
    int64_t bytes = 0;
    for (control::Batch& batch :
         Backlog(engine, product, position, std::min(until, ReleasedThrough(engine, product)), limit)) {
      bytes += batch.bytes;
      if (std::ssize(parcels) >= (bytes > kSmallParcelsBytes ? std::min(limit, kParcelsPerCommit) : limit))
        break;
      chains.push_back(fitted.For(batch));
      const bool owed = promised && engine.ledger.evidence.IsOwed(product.name, batch.sequence);
      parcels.push_back({product.name, position.generation, std::move(batch), {}, owed});
    }
  }
  OpenParcels(engine, parcels, chains, product.sink.get());
  return parcels;
}

void OpenParcels(Engine& engine, std::vector<Parcel>& parcels, const std::vector<Chain>& chains,
                 const Sink* sink) {
  ReadingNotes notes(engine.ledger);
  for (size_t i = 0; i < parcels.size(); ++i) {
    try {
      parcels[i].view = engine.views.Get(parcels[i].batch, chains[i], notes);
      RequireAsInspected(parcels[i].batch, parcels[i].view);
      // What is compared with the approved digest is measured, not copied.
      if (parcels[i].verify && (sink == nullptr || !sink->ChecksDigest(parcels[i])))
        parcels[i].view.sha256 = parcels[i].view.MeasureSha256();
    } catch (const Error&) {
      if (i == 0) throw;
      parcels.resize(i);  // Those before it can go.
    }
  }
}

void CommitParcels(Engine& engine, const std::vector<Parcel>& parcels, const std::vector<Receipt>& receipts) {
  if (receipts.empty()) return;
  control::Ledger& ledger = engine.ledger;
  const std::string& product = parcels.front().product;
  ledger.database.Transaction([&] {
    control::Product position = ledger.products.Get(product);
    // Also without `verify`: a promise may have been made while the parcels were on their way.
    const bool promised = static_cast<bool>(ledger.evidence.LastOwedTo(product));
    std::set<std::string> moved;
    for (size_t i = 0; i < receipts.size(); ++i) {
      const Parcel& parcel = parcels[i];
      control::Checkpoint& checkpoint = position.checkpoints[parcel.batch.feed];
      WEIR_CHECK(parcel.generation == position.generation && checkpoint.sequence < parcel.batch.from);
      checkpoint.sequence = parcel.batch.through;
      checkpoint.records += receipts[i].records;
      CloseUp(ledger.batches, parcel.batch.feed, checkpoint);  // An earlier sink may have left lanes ahead.
      moved.insert(parcel.batch.feed);
      if (receipts[i].staged) ledger.products.Stage(product, *receipts[i].staged);
      if (promised)
        ledger.evidence.MarkDelivered(product, parcel.batch.sequence, receipts[i].records,
                                      parcel.view.sha256);
    }
    for (const std::string& feed : moved)
      ledger.products.SetCheckpoint(product, feed, position.checkpoints[feed]);
  });
}

Delivered DeliverParcels(Engine& engine, const std::string& name, Sink* sink, const DeliveryOptions& options,
                         const ParcelSource& next) {
  Delivered delivered;
  const control::Product before = engine.ledger.products.Get(name);
  if (options.wait_for_retry && !before.sink_error.empty() &&
      IsStillWaiting(engine.clock.Now(), before.retry_at, kLongestRetry))
    return delivered;

  const Sequence until = std::min(options.until, engine.ledger.batches.End().sequence);
  if (auto* topic = dynamic_cast<KafkaSink*>(sink)) {
    delivered =
        SendInOrder(engine, name, *topic, [&](int64_t limit) { return next(limit, until); }, options.stop);
    NoteSinkHealth(engine, name, before, delivered.failure);
    return delivered;
  }
  try {
    PublishStaged(engine, name);
    for (int64_t limit = kParcelsPerCommit;
         !delivered.failure && (options.stop == nullptr || !*options.stop);) {
      std::vector<Parcel> parcels = next(limit, until);
      if (parcels.empty()) break;
      const std::string writer = engine.ledger.database.shared() ? WorkerId(engine.files, engine.folder) : "";
      for (Parcel& parcel : parcels) parcel.writer = writer;
      const std::vector<Receipt> receipts = WriteParcels(engine, sink, parcels, delivered.failure);
      {
        const std::scoped_lock deciding(engine.mutex);
        CommitParcels(engine, parcels, receipts);
      }
      for (const Receipt& receipt : receipts) delivered.records += receipt.records;
      delivered.batches += static_cast<int64_t>(receipts.size());
      PublishStaged(engine, name);
      const bool small = parcels.back().batch.bytes <= kSmallParcelsBytes / kSmallParcelsPerCommit;
      limit = small && receipts.size() == parcels.size() ? kSmallParcelsPerCommit : kParcelsPerCommit;
      // A sink that stages nothing takes one parcel for each commit, so more would be read in vain.
      if (sink != nullptr && !receipts.empty() && receipts.back().records > 0 && !receipts.back().staged)
        limit = 1;
    }
  } catch (const Error& error) {
    delivered.failure = error;
  }
  NoteSinkHealth(engine, name, before, delivered.failure);
  return delivered;
}

Delivered Deliver(Engine& engine, const ProductOptions& product, const DeliveryOptions& options) {
  if (product.sink && product.sink->IsPulled()) return {};
  if (!DeliversHere(engine, product, product.sink.get())) return {};
  if (dynamic_cast<const KafkaSink*>(product.sink.get()) != nullptr)
    return DeliverToTopic(engine, product, options);
  const std::scoped_lock lock(engine.DeliveryLock(product.name));
  return DeliverParcels(
      engine, product.name, product.sink.get(), options,
      [&](int64_t limit, Sequence until) { return NextParcels(engine, product, limit, until); });
}

}  // namespace weir::flow
