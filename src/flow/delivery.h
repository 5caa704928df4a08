#pragma once

#include <atomic>
#include <optional>

#include "base/error.h"
#include "flow/engine.h"
#include "flow/sink.h"

namespace weir::flow {

struct DeliveryOptions {
  Sequence until = control::kEndOfLog;
  bool wait_for_retry = false;              // Leaves a failing sink alone until its back-off is over.
  const std::atomic<bool>* stop = nullptr;  // Once it is true, no further group of parcels starts.
};

struct Delivered {
  int64_t records = 0;
  int64_t batches = 0;
  std::optional<Error> failure;  // The sink's. It is recorded, and the rest stays in the log.
};

// Gives a product what it may have of the log as it is now, and moves its checkpoints.
Delivered Deliver(Engine& engine, const ProductOptions& product, const DeliveryOptions& options = {});

// Deliver's loop, for any cursor that is kept as a product under `name`. `next` gives up to `limit`
// parcels that follow the cursor. The caller keeps other threads off that cursor.
using ParcelSource = std::function<std::vector<Parcel>(int64_t limit, Sequence until)>;
Delivered DeliverParcels(Engine& engine, const std::string& name, Sink* sink, const DeliveryOptions& options,
                         const ParcelSource& next);

// The two halves of Deliver, for a sink that is pulled. Hold the product's delivery lock over each.
std::vector<Parcel> NextParcels(Engine& engine, const ProductOptions& product, int64_t limit,
                                Sequence until = control::kEndOfLog);
// Staged files must be durable by now. Hold the engine's mutex too: an approval promises what lies past the
// checkpoints that it reads.
void CommitParcels(Engine& engine, const std::vector<Parcel>& parcels, const std::vector<Receipt>& receipts);

// Gives each parcel its view through the chain of the same index. It drops those from the first that
// cannot be read on, and throws if that leaves none.
void OpenParcels(Engine& engine, std::vector<Parcel>& parcels, const std::vector<Chain>& chains,
                 const Sink* sink = nullptr);

// Records how a round of delivery ended. `before` is the product as it was until then.
void NoteSinkHealth(Engine& engine, const std::string& product, const control::Product& before,
                    const std::optional<Error>& failure);
Duration RetryPause(int64_t earlier_failures);

// Gives staged files their names, durably. Harmless to repeat.
void PublishFiles(FileSystem& files, const std::vector<control::StagedFile>& staged);

}  // namespace weir::flow
