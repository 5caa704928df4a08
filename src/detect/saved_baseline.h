#pragma once

#include <string>
#include <vector>

namespace weir::detect {

// A baseline as it is stored. All of its bytes are binary.
struct SavedBaseline {
  struct Field {
    std::string name;  // Tells it from the feed's other fields, and is short enough to index.
    std::string bytes;
  };

  std::string feed_wide;      // Empty if the feed has no baseline.
  std::vector<Field> fields;  // What each has learned, in any order.
};

}  // namespace weir::detect
