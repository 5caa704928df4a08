#pragma once

#include <cstdint>
#include <string>

#include "base/json.h"

namespace weir::repair {

// A record on its way through repairs. Every row that goes in comes out, in order.
struct Row {
  uint64_t index = 0;  // Record::index in the batch as it landed.
  uint64_t line = 0;
  Json value;
  std::string raw;  // Record::raw. A step that changes `value` clears it.

  std::string aside;    // The side stream that took it; later steps leave it alone.
  std::string reason;   // Why it went aside, or what `failed`.
  bool failed = false;  // A step could not do its work, such as a cast of "n/a", and left the value.
  bool spared = false;  // A step would have set it aside, but does not concern those who will read it.

  bool from_csv = false;  // Then NA and NULL spell "no value", and converting them is no failure.
  int64_t schema_id = 0;  // In the registry, of the schema that it was written under; 0 without one.
};

class Rows {
 public:
  virtual ~Rows() = default;
  virtual bool Next(Row& row) = 0;
};

}  // namespace weir::repair
