#pragma once

#include <atomic>

#include "config/options.h"
#include "sources/deps.h"
#include "sources/options.h"

namespace weir::sources {

// From the feed's `source:` key. A command runs in the configuration's folder.
SourceOptions SourceOf(const config::FeedOptions& feed, const std::string& config_folder);

// Runs the feed's source if it is due at `now`, and lands what it gives. A failure becomes a finding,
// which the next good run ends, and puts the next run off. Returns how many batches landed. One call at
// a time for a feed.
int64_t RunSourceIfDue(const Deps& deps, const config::FeedOptions& feed, const SourceOptions& source,
                       Time now, const std::atomic<bool>* cancel = nullptr);

// Tries the source without landing anything, and says what it found.
std::string CheckSource(const SourceOptions& source, FileSystem& files);

}  // namespace weir::sources
