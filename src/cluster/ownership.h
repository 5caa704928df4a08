#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace weir::cluster {

// The partitions that this process reads now. It reads none outside `weir serve` and `weir check`.
// A stalled process may be wrong about this; control::Partition::epoch is the truth. Safe on any thread.
class Ownership {
 public:
  using Epochs = std::map<int32_t, int64_t>;  // By partition.

  Epochs Of(const std::string& feed) {
    const std::scoped_lock lock(mutex_);
    return owned_[feed];
  }
  void Set(const std::string& feed, Epochs epochs) {
    const std::scoped_lock lock(mutex_);
    owned_[feed] = std::move(epochs);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Epochs> owned_;
};

}  // namespace weir::cluster
