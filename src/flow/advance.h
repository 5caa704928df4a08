#pragma once

#include "flow/delivery.h"

namespace weir::flow {

// Resolves each replaying incident whose promised deliveries are all made and match their counts and
// digests. One that does not match is reopened.
void VerifyReplays(Engine& engine);

using Deliveries = std::vector<std::pair<std::string, Delivered>>;  // By product.

// Delivers to these products, `threads` of them at a time, then verifies replays.
Deliveries DeliverTo(Engine& engine, const std::vector<std::string>& products,
                     const DeliveryOptions& options = {}, size_t threads = 1);

// Delivers what an approval promised, and no more. Returns the number of deliveries made for it so far.
int64_t CarryOut(Engine& engine, IncidentId incident, Deliveries& deliveries);
int64_t Replayed(Engine& engine, IncidentId incident);

}  // namespace weir::flow
