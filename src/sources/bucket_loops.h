#pragma once

#include "config/options.h"

namespace weir::sources {

// Refuses a bucket source that would read what Weir writes of that same feed, again and again.
void CheckBucketLoops(const config::Options& options);

}  // namespace weir::sources
