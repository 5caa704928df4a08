#pragma once

#include <string>

#include "store/database.h"

namespace weir::control {

// Which worker has something that is on a disk.
struct PlaceClaim {
  std::string worker;  // Empty while there is none.
  std::string description;
  std::string mark;
};

// What only one worker can reach: the embedded log, and the directories of sinks.
class Places {
 public:
  explicit Places(store::Database& database) : database_(database) {}

  PlaceClaim ClaimOn(std::string_view place);
  void ClaimIfFree(std::string_view place, const PlaceClaim& claim);

 private:
  store::Database& database_;
};

}  // namespace weir::control
