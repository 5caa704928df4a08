#pragma once

#include "flow/options.h"

namespace weir::flow {

// Refuses a bucket source that would read what Weir writes of that same feed, again and again.
void CheckBucketLoops(const Options& options);

}  // namespace weir::flow
