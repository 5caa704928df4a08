#pragma once

#include "upkeep/erase/search.h"

namespace weir::upkeep {

// Takes the erased values out of what the control state quotes: shadow samples, findings, the audit
// trail, alerts and the feed's baseline. Returns whether the baseline is known to be free of them.
bool ScrubQuotes(control::Tables& tables, inspect::Baselines& baselines, const std::string& feed,
                 const ErasureSearch& search);

}  // namespace weir::upkeep
