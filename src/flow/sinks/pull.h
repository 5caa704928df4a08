#pragma once

#include <string>

#include "flow/engine.h"

namespace weir::flow {

// The product's next records, up to `limit`, as {product, gate, batches[], records, ack}. It moves
// nothing, so until they are acknowledged the same records come again.
Json Pull(Engine& engine, const ProductOptions& product, int64_t limit);

// Moves the checkpoint past everything up to the end of the page that gave `token`, and returns how
// many records that is: zero for a repeat. Throws Error(kRefused) if the page is out of date.
int64_t AcknowledgePull(Engine& engine, const ProductOptions& product, const std::string& token);

}  // namespace weir::flow
