#pragma once

#include "control/incidents.h"
#include "control/products.h"

namespace weir::control {

// Where a product stood in an incident's feed when its hold ended. What it had by then came unrepaired.
struct HoldEnd {
  Incident incident;  // Its id, feed, episode, range, opening and resolution, as they were then.
  std::string product;
  Checkpoint checkpoint;
  bool replayed = false;   // It has been rewound to before the change since.
  bool dismissed = false;  // A person has said that what it got is corrected, or does not matter.
};

class HoldEnds {
 public:
  explicit HoldEnds(store::Database& database) : database_(database) {}

  void Add(const HoldEnd& end);
  std::vector<HoldEnd> Of(IncidentId incident);  // In all its episodes.
  bool Has(IncidentId incident, const std::string& product);
  std::vector<HoldEnd> Undismissed(const std::string& product);

  // The product gets all of the feed from `from` on again.
  void NoteReplay(const std::string& product, const std::string& feed, Sequence from);
  void Dismiss(IncidentId incident, const std::string& product);

 private:
  std::vector<HoldEnd> Select(std::string_view condition, store::Parameters parameters);

  store::Database& database_;
};

}  // namespace weir::control
