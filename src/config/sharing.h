#pragma once

#include "config/options.h"

namespace weir::config {

// The products that get their records from one and the same write, this one among them, in the order of
// the configuration. They are delivered to, held and replayed as one.
std::vector<const ProductOptions*> Sharers(const Options& options, const ProductOptions& product);

// Whether some of the product's partitions may be delivered ahead of others, by several workers.
bool HasLanes(const Options& options, const ProductOptions& product, bool among_workers);

// Refuses products that share a place and would need different records in it.
void CheckSharedPlaces(const Options& options);

}  // namespace weir::config
