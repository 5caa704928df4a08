#include "log/embedded/embedded_log.h"

#include "cluster/placement.h"
#include "log/embedded/segment_log.h"

namespace weir::log {

std::unique_ptr<ByteSource> EmbeddedLog::Open(const control::Batch& batch) {
  cluster::RequireLog(files_, folder_, tables_);
  return ReadEntry(files_, folder_.log(), batch.sequence, batch.location);
}

}  // namespace weir::log
