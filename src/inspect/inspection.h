#pragma once

#include "control/tables.h"
#include "inspect/deps.h"
#include "inspect/read_ahead.h"
#include "record/batch_files.h"

namespace weir::inspect {

// Inspects the feed's batches that await it, in order, and returns the new findings. It reads them under no
// lock, and takes the feed's to judge them. A batch that cannot be read for now (a program step fails, a
// registry is down, a segment is damaged) stalls its feed alone: that is recorded, and the next call tries
// again.
std::vector<detect::Finding> InspectFeed(const Deps& deps, const std::string& feed);

// The same for several, side by side.
void InspectFeeds(const Deps& deps, const std::vector<std::string>& feeds);
void InspectPending(const Deps& deps);  // Every feed.

// For a caller that has the feed's lock: judges all that awaits it. What `ahead` lacks is read under that
// lock.
std::vector<detect::Finding> JudgeLanded(const Deps& deps, const std::string& feed,
                                         ReadAhead* ahead = nullptr);

// For a decision that needs the whole backlog judged: inspects, and returns with the feed's lock.
std::unique_lock<store::Lock> InspectAndLock(const Deps& deps, const std::string& feed);
void RequireNotStalled(control::Tables& tables, const std::string& feed);  // Or Error(kUnavailable).

// The checks that need no batch, such as a feed that has stopped.
std::vector<detect::Finding> CheckClock(const Deps& deps, const std::string& feed, Time now);

}  // namespace weir::inspect
