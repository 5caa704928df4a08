#pragma once

#include <string>

#include "config/options.h"
#include "deliver/deps.h"

namespace weir::deliver {

// The product's next records, up to `limit`, as {product, gate, batches[], records, ack}. It moves
// nothing, so until they are acknowledged the same records come again.
Json Pull(const Deps& deps, const config::ProductOptions& product, int64_t limit);

// Moves the checkpoint past everything up to the end of the page that gave `token`, and returns how
// many records that is: zero for a repeat. Throws Error(kRefused) if the page is out of date.
int64_t AcknowledgePull(const Deps& deps, const config::ProductOptions& product, const std::string& token);

}  // namespace weir::deliver
