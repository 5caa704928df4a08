#pragma once

#include "base/json.h"
#include "flow/state_folder.h"
#include "time/time.h"

namespace weir::flow {

// Backup, retention and erasure exclude each other, across processes. Null while another has it.
std::unique_ptr<FileLock> TryMaintenanceLock(FileSystem& files, const StateFolder& folder);
std::unique_ptr<FileLock> TakeMaintenanceLock(FileSystem& files,
                                              const StateFolder& folder);  // Or Error(kBusy).

// Copies the state as of one moment into the new folder `target`, and checks the copy. It needs no
// engine and delays none. Returns {path, at, batches, bytes}.
Json BackUp(const StateFolder& state, const std::string& target, Time now);

// Checks a backup and makes it the state folder, which must be missing or empty. Returns as BackUp does.
Json Restore(const std::string& backup, const StateFolder& state, Time now);

// [{path, at}] for each backup that was taken of this state folder, or that it was restored from.
Json KnownBackups(FileSystem& files, const StateFolder& state);

}  // namespace weir::flow
