#pragma once

#include "cluster/agreement.h"
#include "upkeep/deps.h"

namespace weir::upkeep {

// For a process that has just taken the state folder's lock: catches up with what a crash left there. If it
// may put its configuration in force, it does, and brings checkpoints and holds in line with that. It
// delivers nothing.
void StartUp(const Deps& deps, cluster::StartReason reason);

// Call it before anything else uses the database. If that is empty beside a log, it notes the loss for
// StartUp, which then holds every product.
void NoteLostControlState(FileSystem& files, const config::StateFolder& folder, store::Database& database,
                          const Clock& clock);

}  // namespace weir::upkeep
