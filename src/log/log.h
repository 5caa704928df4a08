#pragma once

#include <memory>

#include "base/bytes.h"
#include "control/batches.h"

namespace weir::log {

// A place that keeps batches' bytes as they landed: the embedded log, a feed's topic, or the archive.
// Safe on any thread.
class Log {
 public:
  virtual ~Log() = default;

  // Whether the catalogue says that the batch is here.
  virtual bool Keeps(const control::Batch& batch) = 0;
  // Bytes that are gone or damaged throw Error(kCorrupt) or Error(kNotFound), at the latest before the last
  // of them is given.
  virtual std::unique_ptr<ByteSource> Open(const control::Batch& batch) = 0;
  // Null unless they are in memory. It asks nobody.
  virtual std::unique_ptr<ByteSource> OpenIfAtHand(const control::Batch& /*batch*/) { return nullptr; }
};

}  // namespace weir::log
