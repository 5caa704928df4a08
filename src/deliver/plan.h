#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/options.h"
#include "control/lanes.h"
#include "control/tables.h"
#include "deliver/checkpoints.h"
#include "deliver/deps.h"
#include "deliver/outputs.h"
#include "deliver/sink.h"

// What goes to a sink next. Planning takes no lock, so that delivery never waits for a feed; IsStillDue
// finds a decision that came meanwhile.
namespace weir::deliver {

using OwnedLanes = std::optional<std::set<control::Lane>>;  // Unset if every lane is this worker's.

struct DeliveryPlan {
  std::vector<OutgoingBatch> outgoing_batches;  // In landing order.
  std::map<std::string, int64_t> epochs;        // Of the inputs, from before the batches were chosen.
};

// Of products that share a sink, the one whose checkpoints say what it has comes first: it has written there
// before, or else lacks the most.
Checkpoints CheckpointsOf(control::Tables& tables, const Output& output);

// It ends before the first batch that cannot be read, and throws if that leaves none.
DeliveryPlan PlanDelivery(const Deps& deps, const Output& output, const Checkpoints& checkpoints,
                          const OwnedLanes& owned, Sequence until, int64_t limit);

// False once a hold, a repair or a replay has overtaken the plan, which must not be empty.
bool IsStillDue(const Clock& clock, const config::Options& options, control::Tables& tables,
                const Output& output, const DeliveryPlan& plan);

bool IsAnythingDue(const Clock& clock, const config::Options& options, control::Tables& tables,
                   const Output& output, const Checkpoints& checkpoints, Sequence until);  // On any lane.

// A plan that was still due once it was made, for a reader that comes for its batches.
std::vector<OutgoingBatch> NextBatches(const Deps& deps, const config::ProductOptions& product, int64_t limit,
                                       Sequence until = control::kEndOfLog);

// The first batches of a plan, each with its receipt.
Progress ProgressOf(const Checkpoints& checkpoints, const std::vector<OutgoingBatch>& outgoing_batches,
                    const std::vector<Receipt>& receipts);

}  // namespace weir::deliver
