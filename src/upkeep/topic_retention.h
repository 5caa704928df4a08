#pragma once

#include "inspect/deps.h"
#include "upkeep/retention.h"

namespace weir::upkeep {

// For feeds whose log is their topic: marks as expired the batches that the broker has deleted or that
// are past `age`, if nothing needs them and the archive, if there is one, has had its chance.
void ExpireTopicBatches(const inspect::Deps& deps, const RetentionOptions& options);

}  // namespace weir::upkeep
