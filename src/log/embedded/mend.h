#pragma once

#include "base/file_system.h"
#include "base/log_places.h"

namespace weir::log {

// Whether the entry passes its checksums and has bytes of that digest.
bool IsEntrySound(FileSystem& files, const std::string& directory, Sequence sequence, Location start,
                  const std::string& sha256);

// Overwrites a damaged entry with the same entry from a copy of the log, durably. Other entries are
// left alone, so a writer may be appending meanwhile. Returns false if the copy has no sound entry of
// that digest in that place. The caller keeps DropBefore and Replace from running.
bool MendEntry(FileSystem& files, const std::string& directory, const std::string& copy, Sequence sequence,
               Location start, const std::string& sha256);

}  // namespace weir::log
