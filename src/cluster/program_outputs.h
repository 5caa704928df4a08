#pragma once

#include <functional>
#include <string>

#include "config/state_folder.h"
#include "store/database.h"

namespace weir::cluster {

// Makes this worker's stored program outputs for a batch the same as every other's. If no worker has run
// the chain of repairs that `chain` names, it calls `run` to do so. Of two at once, the first to finish
// counts.
void ShareProgramOutputs(FileSystem& files, const config::StateFolder& folder, store::Database& database,
                         Sequence batch, const std::string& chain, const std::function<void()>& run);

void ForgetSharedOutputs(store::Database& database, Sequence batch);
void ForgetSharedOutputsOfExpiredBatches(store::Database& database);

}  // namespace weir::cluster
