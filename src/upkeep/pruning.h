#pragma once

#include "contain/deps.h"
#include "upkeep/retention.h"

// Keeps the catalogue from growing with a stream for ever.
namespace weir::upkeep {

// Drops the rows of streams' pieces that have left the log and that nothing refers to. A piece that is
// archived loses its row only once that is folded. Files keep theirs, so that a name lands once.
void PruneCatalogue(const contain::Deps& deps, const RetentionOptions& options);

}  // namespace weir::upkeep
