#pragma once

#include "contain/deps.h"
#include "deliver/delivery.h"

namespace weir::recover {

// Resolves each replaying incident whose promised deliveries are all made and match their counts and
// digests. One that does not match is reopened.
void VerifyReplays(const contain::Deps& deps);

// Delivers what an approval promised, and no more.
deliver::Deliveries DeliverPromised(const deliver::Deps& deps, IncidentId incident);
// The number of deliveries made for its approval so far.
int64_t Replayed(control::Tables& tables, IncidentId incident);

}  // namespace weir::recover
