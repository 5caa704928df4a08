#pragma once

#include "control/incidents.h"
#include "control/products.h"

namespace weir::control {

// Where a product stood in an incident's feed when its hold ended. What it had by then came unrepaired.
struct HoldEnd {
  std::string product;
  int64_t generation = 1;
  Checkpoint checkpoint;
};

class HoldEnds {
 public:
  explicit HoldEnds(store::Database& database) : database_(database) {}

  void Add(const Incident& incident, const HoldEnd& end);
  std::vector<HoldEnd> Of(const Incident& incident);  // In its present episode.

 private:
  store::Database& database_;
};

}  // namespace weir::control
