#pragma once

#include "flow/engine.h"

namespace weir::flow {

// What one finding means for one reader of its feed: unaffected unless it is breaking for that product.
lineage::Impact ImpactOn(const lineage::Lineage& lineage, const ProductOptions& product,
                         const std::string& feed, const detect::Finding& finding,
                         std::optional<Time> found = {});
// The same, counting the new names under which the product gets a repaired field.
lineage::Impact ImpactOn(Engine& engine, const ProductOptions& product, const std::string& feed,
                         const detect::Finding& finding, std::optional<Time> found = {});
bool HoldsAnyReader(Engine& engine, const std::string& feed, const detect::Finding& finding);

// All that the configuration contributes to a product's lineage. A hold for unknown lineage clears
// itself only while this is what it was when the hold began.
std::string DeclaredUse(Engine& engine, const ProductOptions& product, const std::string& feed);

struct HoldChanges {
  std::vector<std::string> held;
  std::vector<std::string> cleared;
};

// Holds each reader that the incident affects, or may affect. It lifts a hold only when that was for
// unknown lineage and lineage now clears the product. Call it in a transaction.
HoldChanges PlaceHolds(Engine& engine, const control::Incident& incident);
// PlaceHolds for every open incident, with a record of what changed: after new lineage or configuration.
void ReviewHolds(Engine& engine);

struct HeldProducts {
  std::vector<std::string> held;
  std::vector<std::string> would_hold;  // But for observe mode.
  std::vector<std::string> running;     // The feed's readers that the incident does not hold.
};

HeldProducts WhoIsHeld(Engine& engine, const control::Incident& incident);
Json ToJson(const HeldProducts& products);

}  // namespace weir::flow
