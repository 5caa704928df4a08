#pragma once

#include "base/json.h"
#include "config/state_folder.h"
#include "time/time.h"

namespace weir::upkeep {

// Backup, retention and erasure exclude each other, across processes. Null while another has it.
std::unique_ptr<FileLock> TryMaintenanceLock(FileSystem& files, const config::StateFolder& folder);
std::unique_ptr<FileLock> TakeMaintenanceLock(FileSystem& files,
                                              const config::StateFolder& folder);  // Or Error(kBusy).

// Copies the state as of one moment into the new folder `target`, and checks the copy. It takes no
// feed's lock, so it delays none. Returns {path, at, batches, bytes}.
Json BackUp(const config::StateFolder& state, const std::string& target, Time now);

// What a person lets a restore bring back.
struct RestoreConsent {
  bool erased = false;  // Without it, a backup that has or may have erased records is refused.
  bool tokens = false;  // Without it, a backup that cannot tell which were revoked since loses them all.
};

// Checks a backup and makes it the state folder, which must be missing or empty. Returns as BackUp does,
// with `erased_since`, `revoked_tokens` and `knows_later_acts`.
Json Restore(const std::string& backup, const config::StateFolder& state, Time now, RestoreConsent consent);

// For the JSON files of backups, which carry the backup format's version.
Json ReadVersioned(FileSystem& files, const std::string& path);
void WriteVersioned(FileSystem& files, const std::string& path, const Json& members);

// [{path, at}] for each backup that was taken of this state folder, or that it was restored from.
Json KnownBackups(FileSystem& files, const config::StateFolder& state);

}  // namespace weir::upkeep
