#pragma once

#include "flow/engine.h"
#include "repair/draft/draft.h"

namespace weir::flow {

// The repair that the evidence in the incident's backlog picks.
repair::Draft DraftFor(Engine& engine, const control::Incident& incident);

}  // namespace weir::flow
