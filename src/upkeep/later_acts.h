#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "config/state_folder.h"

// What was done after a backup and must outlive a restore of it. It is noted in each backup's folder, since
// the state folder is gone by the time of a restore.
namespace weir::upkeep {

struct LaterActs {
  std::vector<std::string> revoked_tokens;  // Names.
  std::vector<std::string> erasures;        // In words.
};

// Adds to each known backup. Returns the paths of those that it could not write to.
std::vector<std::string> NoteInBackups(FileSystem& files, const config::StateFolder& state,
                                       const LaterActs& acts);

// Starts the notes of a new backup, and ties them to its files, so that a copy cannot pass for it.
void BeginNotes(FileSystem& files, const std::string& backup);

LaterActs ActsAfter(FileSystem& files, const std::string& backup);  // As far as that folder knows.
// Whether the folder is the backup that Weir made, which has had every note since, and not a copy of it.
bool IsOriginal(FileSystem& files, const std::string& backup);

}  // namespace weir::upkeep
