#pragma once

#include "flow/options.h"

namespace weir::flow {

// The products that get their records from one and the same write, this one among them, in the order of
// the configuration. They are delivered to, held and replayed as one.
std::vector<const ProductOptions*> Sharers(const Options& options, const ProductOptions& product);

// Refuses products that share a place and would need different records in it.
void CheckSharedPlaces(const Options& options);

}  // namespace weir::flow
