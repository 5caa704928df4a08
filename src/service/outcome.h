#pragma once

#include "deliver/delivery.h"
#include "service/operation.h"

namespace weir::service {

// Pieces of results that several operations share.

Json FindingsJson(const std::vector<detect::Finding>& findings);

// Adds to `delivered` ({product: records}) and `failures` ([{product, error, local}]).
void AddDeliveries(Json& result, const deliver::Deliveries& deliveries);

// Inspects and delivers all that is due, and adds that to the result. Under `serve` its threads do the
// delivering to sinks across the network, so that no caller waits for one; and a caller who names a `feed`
// waits only for that feed's readers.
void AdvanceInto(Json& result, Workspace& workspace, const std::string& feed = {});

// The incident that the call's `id` names.
control::Incident IncidentOf(const Call& call);

inline const Parameter kIncidentParameter{"id", "The incident", Parameter::Type::kText, true};

}  // namespace weir::service
