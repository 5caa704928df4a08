#include "service/wakeup.h"

namespace weir::service {

void Wakeup::Send() {
  const std::scoped_lock lock(mutex_);
  ++count_;
  sent_.notify_all();
}

void Wakeup::Wait(uint64_t& heard, Duration longest) {
  std::unique_lock lock(mutex_);
  sent_.wait_for(lock, longest, [&] { return count_ != heard; });
  heard = count_;
}

}  // namespace weir::service
