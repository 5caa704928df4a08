#include "ingest/pushes.h"

#include "base/error.h"
#include "base/text.h"

namespace weir::ingest {

Landed Pushes::Land(const Arrival& arrival) {
  Admit(arrival.feed);
  return commit_.Land(arrival);
}

// Counts in the catalogue only when the pushes since the last count could have reached the limit.
void Pushes::Admit(const std::string& feed) {
  const std::scoped_lock lock(mutex_);
  int64_t& waiting = at_most_waiting_.try_emplace(feed, limit_).first->second;
  if (waiting >= limit_) waiting = batches_.CountUninspected(feed);
  if (waiting >= limit_) {
    Fail(ErrorCode::kBusy,
         "{} has {} waiting for inspection, so this one did not land. Send it again shortly", feed,
         Count(waiting, "batch", "batches"));
  }
  ++waiting;
}

}  // namespace weir::ingest
