#pragma once

#include "inspect/learn.h"

namespace weir::sources {

// The latest messages of the feed's topic, in small pieces and roughly in the order of their time.
std::vector<inspect::PastBatch> PastBatchesOfTopic(const config::FeedOptions& feed);

}  // namespace weir::sources
