#pragma once

#include <condition_variable>
#include <thread>

#include "service/serve/delivery_queue.h"
#include "service/serve/inspection_queue.h"
#include "service/workspace.h"

namespace weir::service {

// The threads that keep a workspace going: a pool that inspects, a pool that delivers, and one for
// each task. One that fails is logged and tried again.
class Workers {
 public:
  explicit Workers(Workspace& workspace);
  ~Workers();  // Waits for each to finish what it is in the middle of.

 private:
  void Start(std::string name, std::function<void()> wait, std::function<void()> work);
  void CheckClocks();
  void LogAuditTrail();

  Workspace& workspace_;
  std::atomic<bool> stop_ = false;

  int64_t last_logged_event_;
  InspectionQueue inspections_;
  DeliveryQueue deliveries_;
  std::vector<std::thread> threads_;
};

}  // namespace weir::service
