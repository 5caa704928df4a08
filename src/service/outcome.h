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

// A misspelt field would otherwise read as one that nobody uses. Null if the feed has it, or has no baseline.
Json DoubtAboutField(const view::Deps& deps, const std::string& feed, const FieldPath& field);

// The one that the call's `text`, `name` and `programs` make.
repair::Repair RepairOf(const Call& call);
inline const Parameter kRepairNameParameter{"name", "The file's name, for messages"};
inline const Parameter kProgramsParameter{"programs", "The files that its program steps name, each in base64",
                                          Parameter::Type::kObject};

// The feed that the call names, which must exist. Empty if it names none.
const std::string& FeedIfAny(const Call& call);

// The incident that the call's `id` names.
control::Incident IncidentOf(const Call& call);

inline const Parameter kFeedParameter{"feed", "The feed", Parameter::Type::kText, true};
inline const Parameter kReasonParameter{"reason", "Why", Parameter::Type::kText, true};
inline const Parameter kIncidentParameter{"id", "The incident", Parameter::Type::kText, true};

}  // namespace weir::service
