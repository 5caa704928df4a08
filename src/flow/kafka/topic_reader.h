#pragma once

#include <functional>

#include "flow/engine.h"

// Turns a feed's topic into inspected batches. Trouble with Kafka becomes a finding, and trouble with the
// control state is thrown.
namespace weir::flow {

// Reads until `stop` says so. Workers that share the control state share the partitions. `inspected` is
// called whenever there is more to deliver.
void FollowTopic(Engine& engine, const FeedOptions& feed, const std::function<bool()>& stop,
                 const std::function<void()>& inspected);

// Reads what the topic has now, unless running workers do so.
void CatchUpWithTopic(Engine& engine, const FeedOptions& feed);

// Waits while others land what the topic has now. False if they stand still for `patience`.
bool AwaitTopic(Engine& engine, const FeedOptions& feed, Duration patience);

}  // namespace weir::flow
