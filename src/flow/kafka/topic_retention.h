#pragma once

#include "flow/retention.h"

namespace weir::flow {

// For feeds whose log is their topic: marks as expired the batches that the broker has deleted or that
// are past `age`, if nothing needs them and the archive, if there is one, has had its chance.
void ExpireTopicBatches(Engine& engine, const RetentionOptions& options);

}  // namespace weir::flow
