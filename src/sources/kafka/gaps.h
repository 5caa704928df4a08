#pragma once

#include "sources/deps.h"

namespace weir::sources {

struct GapSkip {
  std::string feed;
  std::string reason;
  std::string by;
  bool dry_run = false;
};

// A person's decision to go on without what the feed's topic has lost: offsets that were never read, and
// messages that something still needs. All that the broker or the archive still has is kept. Returns
// {feed, dry_run, gaps: [{partition, kind, first, end, messages, message}]}, which the audit trail gets too.
// Throws Error(kRefused) if nothing is lost.
Json SkipGaps(const Deps& deps, const GapSkip& skip);

}  // namespace weir::sources
