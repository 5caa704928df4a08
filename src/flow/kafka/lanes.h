#pragma once

#include "flow/delivery.h"
#include "flow/sinks/kafka.h"

namespace weir::flow {

// Deliver for a product whose sink is a topic. Where workers share a feed's partitions, this one delivers
// those that it owns. A command then waits for the other workers, and takes over if they stand still.
Delivered DeliverToTopic(Engine& engine, const ProductOptions& product, const DeliveryOptions& options);

// DeliverParcels' loop for a topic: one cursor, in landing order.
Delivered SendInOrder(Engine& engine, const std::string& name, KafkaSink& sink,
                      const std::function<std::vector<Parcel>(int64_t limit)>& next,
                      const std::atomic<bool>* stop);

// Whether some of the product's partitions may be ahead of others.
bool HasLanes(Engine& engine, const ProductOptions& product);

}  // namespace weir::flow
