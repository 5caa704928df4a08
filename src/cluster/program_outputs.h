#pragma once

#include <functional>
#include <string>

#include "config/state_folder.h"
#include "control/tables.h"

namespace weir::cluster {

// Makes this worker's stored program outputs for a batch the same as every other's. If no worker has run
// the chain of repairs that `chain` names, it calls `run` to do so. Of two at once, the first to finish
// counts.
void ShareProgramOutputs(FileSystem& files, const config::StateFolder& folder, control::Tables& tables,
                         Sequence batch, const std::string& chain, const std::function<void()>& run);

}  // namespace weir::cluster
