#pragma once

#include "log/embedded/format.h"
#include "log/embedded/segment_log.h"

namespace weir::log {

// Where the next entry goes.
struct Tail {
  std::unique_ptr<File> file;
  FileHeader header;
  int64_t offset = 0;
  Sequence last;
};

// Durably creates an empty segment whose first entry will follow `last` and `skipped` more.
Tail StartSegment(FileSystem& files, const std::string& directory, int64_t segment, Sequence last,
                  int64_t skipped = 0);

// Does what SegmentLog::Open promises about the entries after `durable`.
Tail Recover(FileSystem& files, const std::string& directory, const Mark& durable,
             std::vector<Entry>& recovered);

}  // namespace weir::log
