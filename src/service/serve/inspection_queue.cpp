#include "service/serve/inspection_queue.h"

#include <algorithm>
#include <exception>
#include <thread>

#include "cluster/placement.h"
#include "inspect/inspection.h"

namespace weir::service {
namespace {

// More than there are cores, since some may wait for programs. With PostgreSQL each takes up a connection.
constexpr size_t kInspectionsAtOnceShared = 8;
constexpr size_t kInspectionsAtOnceAlone = 16;
constexpr Duration kInspectionGathering(20);  // Lets a busy stream's pieces share one commit.
constexpr Duration kRestAfterFailure(1000);
constexpr Duration kRestAfterStall(5000);

}  // namespace

size_t InspectionQueue::useful_threads() const {
  return std::min(deps_.options.feeds.size(),
                  deps_.tables.database.shared() ? kInspectionsAtOnceShared : kInspectionsAtOnceAlone);
}

void InspectionQueue::Refill() {
  std::vector<std::string> feeds = deps_.tables.batches.FeedsAwaitingInspection();
  std::erase_if(feeds, [&](const std::string& name) {
    const config::FeedOptions* feed = deps_.options.FindFeed(name);
    return feed == nullptr || !cluster::ReadsHere(deps_.files, deps_.options, deps_.tables, *feed);
  });
  const std::scoped_lock lock(mutex_);
  for (const std::string& feed : feeds) {
    if (Steady::now() < resting_until_[feed] || !taken_.insert(feed).second) continue;
    waiting_.push_back(feed);
    filled_.notify_one();
  }
}

void InspectionQueue::AwaitWork() {
  std::unique_lock lock(mutex_);
  filled_.wait(lock, [this] { return closed_ || !waiting_.empty(); });
}

void InspectionQueue::InspectNext() {
  std::unique_lock lock(mutex_);
  if (closed_ || waiting_.empty()) return;
  const std::string feed = std::move(waiting_.front());
  waiting_.pop_front();
  lock.unlock();
  Duration rest = kRestAfterFailure;
  std::exception_ptr failure;
  try {
    rest = Inspect(feed);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  resting_until_[feed] = Steady::now() + rest;
  taken_.erase(feed);
  lock.unlock();
  if (failure) std::rethrow_exception(failure);
  wakeups_.landed.Send();  // More may have come meanwhile.
}

Duration InspectionQueue::Inspect(const std::string& feed) {
  inspect::InspectFeed(deps_, feed);
  wakeups_.inspected.Send();
  if (!deps_.tables.feeds.Get(feed).stalled.empty()) return kRestAfterStall;
  std::this_thread::sleep_for(kInspectionGathering);
  return Duration(0);
}

void InspectionQueue::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  filled_.notify_all();
}

}  // namespace weir::service
