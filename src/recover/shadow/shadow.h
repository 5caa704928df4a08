#pragma once

#include "inspect/deps.h"
#include "recover/shadow/shadow_backlog.h"

namespace weir::recover {

// Tries a candidate on an incident's backlog and records the result. It moves no checkpoint, sink or
// baseline.
control::ShadowResult Shadow(const inspect::Deps& deps, IncidentId incident, const Candidate& candidate,
                             const std::string& actor);

}  // namespace weir::recover
