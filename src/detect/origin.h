#pragma once

#include "detect/change_tracker.h"

namespace weir::detect {

// Dates a new finding back to where its change began: to a warning that foretold it, or to the first batch
// with zeros, empties or negatives that passed unremarked. In that last case `batch` is left empty, and
// `sequence` is the place from which the feed's next batch is the one.
void TraceBack(Finding& finding, const ChangeTracker& tracker, const Detection& detection);

}  // namespace weir::detect
