#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "config/options.h"
#include "record/batch_files.h"
#include "sources/deps.h"

namespace weir::sources {

// Runs the feed's source if it is due at `now`, and lands what it gives. A failure becomes a finding,
// which the next good run ends, and puts the next run off. Returns how many batches landed. One call at
// a time for a feed.
int64_t RunSourceIfDue(const Deps& deps, const config::FeedOptions& feed, const std::string& config_folder,
                       Time now, const std::atomic<bool>* cancel = nullptr);

// Tries the feed's source or topic without landing anything, and says what it found; nothing if it cannot be
// tried.
std::optional<std::string> CheckSource(const Deps& deps, const config::FeedOptions& feed,
                                       const std::string& config_folder);

// What the source has of the feed's past, for `learn`. Most kinds have nothing.
std::vector<record::BatchFile> HistoryOfSource(const Deps& deps, const config::FeedOptions& feed);

}  // namespace weir::sources
