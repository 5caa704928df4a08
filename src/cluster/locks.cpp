#include "cluster/locks.h"

#include <atomic>
#include <chrono>

#include "cluster/agreement.h"

namespace weir::cluster {
namespace {

std::atomic<int64_t> nanoseconds_deciding = 0;

class FeedLock final : public store::Lock {
 public:
  FeedLock(Locks& locks, store::Lock& lock) : locks_(locks), lock_(lock) {}

  void lock() override { Confirm(std::unique_lock(lock_)); }
  bool try_lock() override { return Confirm(std::unique_lock(lock_, std::try_to_lock)); }
  void unlock() override {
    if (--depth_ == 0)
      nanoseconds_deciding += std::chrono::nanoseconds(std::chrono::steady_clock::now() - taken_at_).count();
    lock_.unlock();
  }

 private:
  bool Confirm(std::unique_lock<store::Lock> taken) {
    if (!taken) return false;
    if (depth_ == 0) {
      taken_at_ = std::chrono::steady_clock::now();
      locks_.RequireInForce();
    }
    ++depth_;
    static_cast<void>(taken.release());
    return true;
  }

  Locks& locks_;
  store::Lock& lock_;
  int depth_ = 0;
  std::chrono::steady_clock::time_point taken_at_;
};

}  // namespace

Locks::Locks(control::Tables& tables, std::string configuration)
    : tables_(tables), configuration_(std::move(configuration)) {}

Locks::FeedLocks& Locks::Of(const std::string& feed) {
  const std::scoped_lock guard(mutex_);
  FeedLocks& locks = feeds_[feed];
  if (!locks.lock) locks.lock = std::make_unique<FeedLock>(*this, tables_.database.NamedLock("feed " + feed));
  return locks;
}

void Locks::Decide(const std::function<void()>& work) {
  tables_.database.Transaction([&] {
    RequireInForce();
    work();
  });
}

void Locks::RequireInForce() { cluster::RequireInForce(tables_, configuration_); }

double SecondsSpentDeciding() { return static_cast<double>(nanoseconds_deciding) / 1e9; }

}  // namespace weir::cluster
