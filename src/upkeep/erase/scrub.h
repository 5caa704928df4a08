#pragma once

#include "upkeep/erase/search.h"

namespace weir::upkeep {

struct QuotesLeft {
  bool in_baseline = false;
  std::vector<std::string> in_repairs;  // Digests.
};

// Takes the erased values out of what the control state quotes: shadow samples, repair files, findings, the
// audit trail, alerts, charts and the feed's baseline.
QuotesLeft ScrubQuotes(control::Tables& tables, inspect::Baselines& baselines, const std::string& feed,
                       const ErasureSearch& search);

}  // namespace weir::upkeep
