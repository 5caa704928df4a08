#pragma once

#include "view/views.h"

namespace weir::view {

// Throws Error(kInvalid) if the batch has values in a field that the product lists, and `view` lost them by
// being written under the expected Avro or Protobuf schema.
void RequireFieldsKept(Views& views, const config::ProductOptions& product, const control::Batch& batch,
                       const Chain& chain, const View& view);

}  // namespace weir::view
