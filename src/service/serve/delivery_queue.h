#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "deliver/deps.h"

namespace weir::service {

// Which products and fallbacks may have something to deliver, for a few threads to take in turn. Finding
// out costs the same few statements however many products there are.
class DeliveryQueue {
 public:
  explicit DeliveryQueue(const deliver::Deps& deps);

  size_t useful_threads() const;
  void Refill();  // For one thread.
  void AwaitWork();
  void DeliverNext();  // If there is one.
  void Close();        // Ends waits, and deliveries at their next commit.

 private:
  using Steady = std::chrono::steady_clock;

  struct Visit {
    const deliver::Output* output = nullptr;
    bool taken = false;       // Queued, or under way.
    int64_t last_event = -1;  // When it was last queued.
    Steady::time_point tried;
    std::atomic<bool> give_way = false;
  };

  void Deliver(Visit& visit);

  const deliver::Deps& deps_;
  std::mutex mutex_;
  std::condition_variable filled_;
  bool closed_ = false;
  int64_t last_event_ = -1;
  Steady::time_point last_event_at_;
  std::deque<Visit> visits_;
  std::deque<Visit*> waiting_;
};

}  // namespace weir::service
