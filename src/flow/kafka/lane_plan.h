#pragma once

#include <set>

#include "control/lanes.h"
#include "flow/engine.h"
#include "flow/sink.h"

// What goes into a topic's next transaction. Planning takes no lock, so that delivery on every worker
// need not queue for the one lock over decisions; IsStillDue finds a decision that came meanwhile.
// `sharers` are the products that write the topic, and the first one's checkpoints count.
namespace weir::flow {

constexpr int64_t kParcelsPerLane = 32;  // Their list must fit an offset's metadata, by default 4,096 bytes.

struct LanePlan {
  std::vector<Parcel> parcels;            // In landing order.
  std::map<std::string, int64_t> epochs;  // Of the inputs, from before the parcels were chosen.
};

// Without `owned`, every lane is this worker's.
LanePlan PlanLanes(Engine& engine, const std::vector<const ProductOptions*>& sharers,
                   const std::optional<std::set<control::Lane>>& owned, Sequence until, int64_t limit);

// False once a hold, a repair or a replay has overtaken the plan.
bool IsStillDue(Engine& engine, const std::vector<const ProductOptions*>& sharers, const LanePlan& plan);

// On any lane.
bool IsAnythingDue(Engine& engine, const std::vector<const ProductOptions*>& sharers, Sequence until);

}  // namespace weir::flow
