#pragma once

#include <atomic>
#include <condition_variable>

#include "ingest/intake.h"

namespace weir::ingest {

// Lands arrivals from many threads. Those that come while one group is being synced form the next
// group, so the disk's latency is paid once for all of them and nobody waits for a timer.
class GroupCommit {
 public:
  explicit GroupCommit(Intake& intake) : intake_(intake) {}

  // Durable once it returns. A failure reaches the whole group, so `arrival` must be one that only
  // the disk can make fail: of a known feed, without a name, and with its bytes in memory.
  Landed Land(const Arrival& arrival);
  int64_t waiting() const { return waiting_; }  // Arrivals that are not durable yet.

 private:
  struct Group {
    std::vector<Arrival> arrivals;
    std::vector<Landed> landed;
    std::exception_ptr failure;
    bool done = false;
  };

  Intake& intake_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Group> gathering_;
  bool landing_ = false;
  std::atomic<int64_t> waiting_ = 0;
};

}  // namespace weir::ingest
