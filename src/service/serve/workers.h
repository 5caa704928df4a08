#pragma once

#include <condition_variable>
#include <thread>

#include "service/serve/delivery_queue.h"
#include "service/workspace.h"

namespace weir::service {

// The threads that keep a workspace going: one that inspects, a pool that delivers, and one for
// each task. One that fails is logged and tried again.
class Workers {
 public:
  explicit Workers(Workspace& workspace);
  ~Workers();  // Waits for each to finish what it is in the middle of.

 private:
  void Start(std::string name, std::function<void()> wait, std::function<void()> work);
  void Inspect();
  void VerifyReplays();
  void LogAuditTrail();

  Workspace& workspace_;
  std::atomic<bool> stop_ = false;
  std::map<std::string, Time> stalled_until_;
  int64_t last_logged_event_;
  DeliveryQueue deliveries_;
  std::vector<std::thread> threads_;
};

// Wakes the threads that wait for it. One that was busy when it rang does not wait.
class Bell {
 public:
  void Ring();
  void Wait(uint64_t& heard, Duration longest);

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
  uint64_t rings_ = 0;
};

// A part of the workspace. Ringing only saves time: workers look for themselves several times a second.
struct Bells {
  explicit Bells(Workspace&) {}
  Bell landed;
  Bell inspected;
  Bell stopping;
};

}  // namespace weir::service
