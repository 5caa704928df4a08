#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "deliver/deps.h"

namespace weir::deliver {

struct DeliveryOptions {
  Sequence until = control::kEndOfLog;
  bool wait_for_retry = false;              // Leaves a failing sink alone until its back-off is over.
  const std::atomic<bool>* stop = nullptr;  // Once it is true, no further round starts.
};

struct Delivered {
  int64_t records = 0;
  int64_t batches = 0;
  std::optional<Error> failure;        // The sink's. It is recorded, and the rest stays in the log.
  std::vector<std::string> set_aside;  // A sentence for each batch of which the sink could not take all.
};

// Gives a product, or its fallback, what it may have of the log as it is now, and moves its checkpoints.
// Where workers share a feed's partitions, this one delivers those that it owns. A command then waits for the
// other workers, and takes over if they stand still.
Delivered Deliver(const Deps& deps, const std::string& cursor, const DeliveryOptions& options = {});

using Deliveries = std::vector<std::pair<std::string, Delivered>>;  // By cursor.

Deliveries DeliverEach(const Deps& deps, const std::vector<std::string>& cursors, size_t threads = 1);

}  // namespace weir::deliver
