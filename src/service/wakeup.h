#pragma once

#include <condition_variable>
#include <mutex>

#include "time/time.h"

namespace weir::service {

// Wakes the threads that wait for it. One that was busy when it came does not wait.
class Wakeup {
 public:
  void Send();
  void Wait(uint64_t& heard, Duration longest);

 private:
  std::mutex mutex_;
  std::condition_variable sent_;
  uint64_t count_ = 0;
};

// They only save time: the threads of `serve` look for themselves several times a second.
struct Wakeups {
  Wakeup landed;
  Wakeup inspected;
  Wakeup stopping;
};

}  // namespace weir::service
