#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "inspect/deps.h"
#include "service/wakeup.h"

namespace weir::service {

// The feeds that have batches to inspect, for a pool of threads to take. One thread has a feed at a time, so
// a slow feed keeps only that one busy.
class InspectionQueue {
 public:
  InspectionQueue(const inspect::Deps& deps, Wakeups& wakeups) : deps_(deps), wakeups_(wakeups) {}

  size_t useful_threads() const;

  void Refill();  // For one thread.
  void AwaitWork();
  void InspectNext();  // If there is one.
  void Close();        // Ends waits.

 private:
  using Steady = std::chrono::steady_clock;

  Duration Inspect(const std::string& feed);  // Returns how long the feed is to rest.

  const inspect::Deps& deps_;
  Wakeups& wakeups_;

  std::mutex mutex_;
  std::condition_variable filled_;
  bool closed_ = false;
  std::deque<std::string> waiting_;
  std::set<std::string> taken_;  // Waiting, or under way.
  std::map<std::string, Steady::time_point> resting_until_;
};

}  // namespace weir::service
