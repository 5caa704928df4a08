#pragma once

#include <string>

#include "config/options.h"
#include "config/state_folder.h"
#include "control/tables.h"
#include "store/database.h"

namespace weir::cluster {

// What is on one worker's disk is left to that worker. Without a shared database, everything is here.

// Which worker has something that is on a disk.
struct PlaceClaim {
  std::string worker;  // Empty while there is none.
  std::string description;
  std::string mark;
};

PlaceClaim ClaimOn(store::Database& database, std::string_view place);
void ClaimIfFree(FileSystem& files, const config::StateFolder& folder, store::Database& database,
                 std::string_view place);

// The embedded log is in one state folder, its keeper's: the first that needs it.
std::string LogKeeper(store::Database& database);  // Its worker id; empty while there is none.
bool KeepsLog(FileSystem& files, const config::StateFolder& folder, store::Database& database);
bool TryToKeepLog(FileSystem& files, const config::StateFolder& folder, store::Database& database);
// As TryToKeepLog, but throws Error(kRefused), naming the keeper.
void RequireLog(FileSystem& files, const config::StateFolder& folder, store::Database& database);
void AppointLogKeeper(FileSystem& files, const config::StateFolder& folder, store::Database& database);

bool ReadsHere(FileSystem& files, const config::Options& options, control::Tables& tables,
               const config::FeedOptions& feed);  // Whether this process can read its batches.

}  // namespace weir::cluster
