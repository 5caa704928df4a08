#pragma once

#include <cstdint>

namespace weir::log {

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
