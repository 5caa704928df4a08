#pragma once

#include "repair/draft/draft.h"
#include "view/deps.h"

namespace weir::recover {

// The repair that the evidence in the incident's backlog picks.
repair::Draft DraftFor(const view::Deps& deps, const control::Incident& incident);

}  // namespace weir::recover
