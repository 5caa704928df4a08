#pragma once

#include <string>

#include "config/options.h"
#include "config/state_folder.h"
#include "control/tables.h"

namespace weir::cluster {

// What is on one worker's disk is left to that worker. Without a shared database, everything is here.

void ClaimIfFree(FileSystem& files, const config::StateFolder& folder, control::Places& places,
                 std::string_view place);

// The embedded log is in one state folder, its keeper's: the first that needs it.
std::string LogKeeper(control::Tables& tables);  // Its worker id; empty while there is none.
bool KeepsLog(FileSystem& files, const config::StateFolder& folder, control::Tables& tables);
bool TryToKeepLog(FileSystem& files, const config::StateFolder& folder, control::Tables& tables);
// As TryToKeepLog, but throws Error(kRefused), naming the keeper.
void RequireLog(FileSystem& files, const config::StateFolder& folder, control::Tables& tables);
void AppointLogKeeper(FileSystem& files, const config::StateFolder& folder, control::Places& places);

bool ReadsHere(FileSystem& files, const config::Options& options, control::Tables& tables,
               const config::FeedOptions& feed);  // Whether this process can read its batches.

}  // namespace weir::cluster
