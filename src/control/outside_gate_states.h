#pragma once

#include <string>
#include <vector>

#include "store/database.h"

namespace weir::control {

// What Weir wants of a consumer that it pauses, and what it last saw.
struct OutsideGateState {
  std::string desired = "running";
  IncidentId incident;  // That last asked for a pause.
  std::string observed = "unknown";
  std::string detail;
  Time observed_at;
  bool ours = false;       // Weir may have paused it, and so must resume it. Stored before the request.
  bool confirmed = false;  // It has been seen paused during this hold.
  std::string problem;
  int64_t failures = 0;
  int64_t overrides = 0;  // Times that someone else resumed it during this hold.
  Time due;
  bool last_seen_paused = false;  // At the last reading that worked.

  bool settled() const { return desired == "paused" ? observed == "paused" : !ours; }
};

// A gate that has no row yet reads as new.
class OutsideGateStates {
 public:
  explicit OutsideGateStates(store::Database& database) : database_(database) {}

  OutsideGateState Get(const std::string& key);
  void Save(const std::string& key, const OutsideGateState& state);
  std::vector<std::string> PausedByWeir();  // Their keys, in order.

 private:
  store::Database& database_;
};

}  // namespace weir::control
