#pragma once

#include <functional>

#include "sources/deps.h"

// Turns a feed's topic into inspected batches. Trouble with Kafka becomes a finding, and trouble with the
// control state is thrown.
namespace weir::sources {

// Reads until `stop` says so. Workers that share the control state share the partitions. `inspected` is
// called whenever there is more to deliver.
void FollowTopic(const Deps& deps, const config::FeedOptions& feed, const std::function<bool()>& stop,
                 const std::function<void()>& inspected);

// Reads what the topic has now, unless running workers do so.
void CatchUpWithTopic(const Deps& deps, const config::FeedOptions& feed);

// Waits while others land what the topic has now. False if they stand still for `patience`.
bool AwaitTopic(control::Tables& tables, const config::FeedOptions& feed, Duration patience);

}  // namespace weir::sources
