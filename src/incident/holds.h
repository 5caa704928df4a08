#pragma once

#include <string>
#include <vector>

#include "control/event_details.h"
#include "incident/situation.h"

namespace weir::incident {

struct HoldChanges {
  std::vector<control::Hold> saved;   // New, or in place of the product's present one.
  std::vector<control::Hold> lifted;  // As they were.
};

// Holds each reader that the incident affects, or may affect. It lifts an enforced hold only when that was
// for unknown lineage and lineage now clears the product.
HoldChanges PlaceHolds(const Situation& situation);

std::vector<control::Hold> HoldsAfter(std::vector<control::Hold> holds, const HoldChanges& changes);

const control::Hold* HoldOn(const std::vector<control::Hold>& holds, const std::string& product);  // Or null.

control::details::WhoIsHeld WhoIsHeld(const std::vector<control::Hold>& holds,
                                      const std::vector<Product>& products);

// Of who is held for what. A shadow pass counts only while this stays the same.
std::string HoldsDigest(const std::vector<control::Hold>& holds);

}  // namespace weir::incident
