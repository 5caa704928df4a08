#pragma once

#include "store/database.h"

namespace weir::control {

// Rewrites the positional baselines and charts of format 1 in the tagged format 2. It works from bytes
// to bytes and knows none of the types that they stand for, so it stays as it is when those change.
void RecodeFormat1(store::Database& database);

}  // namespace weir::control
