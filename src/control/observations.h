#pragma once

#include <map>
#include <string>

#include "store/database.h"

namespace weir::control {

// Since when a feed has been in observe mode.
struct Observation {
  bool observing = false;
  Time since;         // By the clock.
  Time first_day;     // By its batches' times.
  bool told = false;  // Of its first week.
};

class Observations {
 public:
  explicit Observations(store::Database& database) : database_(database) {}

  void Set(const std::string& feed, const Observation& observation);
  std::map<std::string, Observation> All();  // By feed.

 private:
  store::Database& database_;
};

}  // namespace weir::control
