#pragma once

#include "flow/engine.h"
#include "record/batch_files.h"

namespace weir::flow {

// Profiles that were built before their batches' turn came, by View::sha256.
using ReadyProfiles = std::map<std::string, std::shared_ptr<profile::Profile>>;

// Inspects the feed's batches that await it, in order, and returns the new findings. A batch that
// cannot be read for now (a program step fails, a registry is down, a segment is damaged) stalls its
// feed alone: that is recorded, and the next call tries again.
std::vector<detect::Finding> InspectFeed(Engine& engine, const std::string& feed,
                                         ReadyProfiles* ready = nullptr);
// InspectFeed, but a stall throws Error(kUnavailable): for a decision that needs the whole backlog judged.
void InspectFeedOrFail(Engine& engine, const std::string& feed);
void InspectPending(Engine& engine);  // Every feed.

// The checks that need no batch, such as a feed that has stopped.
std::vector<detect::Finding> CheckClock(Engine& engine, const std::string& feed, Time now);

struct Learned {
  int64_t batches = 0;
  int64_t records = 0;
  int64_t skipped = 0;  // Learned before.
  std::vector<detect::Finding> findings;
};

// One batch of history.
struct Lesson {
  detect::BatchRef ref;
  std::function<std::unique_ptr<ByteSource>()> open;  // For its digest. Unset if it can be read only once.
  std::function<std::unique_ptr<record::Reader>()> read;
};

// Adds history to the baseline, or with `reset` builds it anew. Nothing lands and nothing is delivered.
Learned Learn(Engine& engine, const std::string& feed, const std::vector<Lesson>& history, bool reset);
Learned Learn(Engine& engine, const std::string& feed, const std::vector<record::BatchFile>& history,
              bool reset);

}  // namespace weir::flow
