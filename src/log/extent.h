#pragma once

#include <string>

#include "config/options.h"
#include "control/tables.h"

// Which stretch of a feed is still needed, and which is still there.
namespace weir::log {

// The feed's first place that a product, an unresolved incident or inspection still needs.
Sequence OldestPlaceInUse(const config::Options& options, control::Tables& tables, const std::string& feed);

// The last of the feed's batches that is neither in the log nor in the archive. Zero if there is none.
Sequence LastGone(const config::Options& options, control::Tables& tables, const std::string& feed);

}  // namespace weir::log
