#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/findings.h"
#include "control/incidents.h"

namespace weir::incident {

// What an incident's findings mean for one reader of its feed, by the lineage and the checkpoints of now.
struct ProductImpact {
  std::optional<control::Hold> wanted;  // Unset if they leave it unaffected.
  std::string declared;                 // As in control::Hold.
  Sequence reached;                     // It has every batch of the feed through this one.
  Sequence earliest_stop;               // It cannot be held before this place.
};

// A product of the configuration.
struct Product {
  std::string name;
  bool reads_feed = false;
  bool held_by_others = false;  // By another incident.
  ProductImpact impact;         // Needed only of readers, and for a command that PlacesHolds.
};

// All that a decision about one incident rests on.
struct Situation {
  control::Incident incident;                    // Its episode is zero until it has been opened.
  std::vector<control::StoredFinding> findings;  // Of its present episode.
  std::vector<control::Hold> holds;              // By product.
  std::vector<Product> products;                 // In the order of the configuration.
};

}  // namespace weir::incident
