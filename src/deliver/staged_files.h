#pragma once

#include <string>
#include <vector>

#include "base/file_system.h"
#include "control/tables.h"
#include "deliver/sink.h"

// A file appears exactly once: it is staged, its checkpoint commits, and then it gets its name.
namespace weir::deliver {

// Makes the entries of the staged files durable, which a checkpoint needs before it counts them.
void SyncStaged(FileSystem& files, const std::vector<Receipt>& receipts);

// Gives the files that the cursor's checkpoints count their names, durably. Harmless to repeat.
void PublishStaged(FileSystem& files, control::Tables& tables, const std::string& cursor);

}  // namespace weir::deliver
