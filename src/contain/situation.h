#pragma once

#include <vector>

#include "incident/situation.h"
#include "view/deps.h"

namespace weir::contain {

// Reads how an incident stands, without its findings and their impact on its readers.
incident::Situation SituationOf(const config::Options& options, control::Tables& tables,
                                control::Incident incident);

// Adds what these findings mean for each reader of its feed.
void AddImpacts(const view::Deps& deps, const std::vector<control::StoredFinding>& findings,
                incident::Situation& situation);

control::details::WhoIsHeld WhoIsHeld(const config::Options& options, control::Tables& tables,
                                      const control::Incident& incident);

}  // namespace weir::contain
