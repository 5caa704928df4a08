#pragma once

#include <cstdint>

#include "base/ids.h"

// Where a batch is in a log. The logs and their catalogue both speak of these.
namespace weir::log {

// In the embedded log.
struct Location {
  int64_t segment = 0;
  int64_t offset = 0;
};

// The last entry that the caller knows to be durable. Damage up to here is reported; what follows
// was never acknowledged, and may be a torn write.
struct Mark {
  Sequence sequence;
  Location end;
};

// A stretch of one partition of a feed's topic. A partition's stretches follow each other, and the offsets
// between two hold no message: only transaction markers and what was aborted.
struct Offsets {
  int32_t partition = 0;
  int64_t first = 0;     // Its first message's.
  int64_t end = 0;       // Past the last.
  int64_t messages = 0;  // Tombstones included. Aborted messages and transaction markers take offsets too.

  bool operator==(const Offsets&) const = default;
};

}  // namespace weir::log
