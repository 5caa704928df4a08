#pragma once

#include "flow/retention.h"

// Keeps the catalogue from growing with a stream for ever.
namespace weir::flow {

// The feed's first place that a product, an unresolved incident or inspection still needs.
Sequence OldestPlaceInUse(Engine& engine, const std::string& feed);

// The last of the feed's batches that is neither in the log nor in the archive. Zero if there is none.
Sequence LastGone(Engine& engine, const std::string& feed);

// Drops the rows of streams' pieces that have left the log and that nothing refers to. A piece that is
// archived loses its row only once that is folded. Files keep theirs, so that a name lands once.
void PruneCatalogue(Engine& engine, const RetentionOptions& options);

}  // namespace weir::flow
