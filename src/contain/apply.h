#pragma once

#include <string>

#include "contain/deps.h"
#include "incident/decide.h"

namespace weir::contain {

// Reads how the incident stands, has incident::Decide decide, and stores the outcome, all in one
// transaction. It needs no lock. Nothing else writes incidents or holds.
incident::Decision Apply(const Deps& deps, IncidentId id, const incident::Command& command,
                         const std::string& actor = {});
// The same for a command that opens one.
incident::Decision ApplyToNew(const Deps& deps, const std::string& feed, const incident::Command& command,
                              const std::string& actor = {});
// The same for each that is open, of any feed.
void ApplyToOpen(const Deps& deps, const incident::Command& command, const std::string& actor = {});

// After the feed's repairs or resends have changed: earlier passes prove nothing. In a transaction.
void VoidPasses(const Deps& deps, const std::string& feed);
// The same if batches that were inspected read differently now, so that what approvals promised is void too.
void VoidPassesAndPromises(const Deps& deps, const std::string& feed);

}  // namespace weir::contain
