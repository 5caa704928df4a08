#pragma once

#include "log/embedded/entry_writer.h"

// Erasure. An entry's new bytes go to a file of their own, whose appearance is the moment of change;
// then the original is overwritten with zeros. A marker file spans the two steps.
namespace weir::log {

Entry ReplaceEntry(FileSystem& files, const std::string& directory, EntryWriter& writer, Sequence sequence,
                   Location start, ByteSource& bytes);

// Completes the replacements that a crash or a failure interrupted.
void FinishReplacements(FileSystem& files, const std::string& directory);

}  // namespace weir::log
