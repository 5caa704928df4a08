#pragma once

#include "flow/erase/search.h"

namespace weir::flow {

// Takes the erased values out of what the control state quotes: shadow samples, findings, the audit
// trail, alerts and the feed's baseline. Returns whether the baseline is known to be free of them.
bool ScrubQuotes(Engine& engine, const std::string& feed, const ErasureSearch& search);

}  // namespace weir::flow
