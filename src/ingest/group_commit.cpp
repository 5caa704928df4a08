#include "ingest/group_commit.h"

namespace weir::ingest {

Landed GroupCommit::Land(const Arrival& arrival) {
  std::unique_lock lock(mutex_);
  if (!gathering_) gathering_ = std::make_shared<Group>();
  const std::shared_ptr<Group> group = gathering_;
  const size_t place = group->arrivals.size();
  group->arrivals.push_back(arrival);
  ++waiting_;

  changed_.wait(lock, [&] { return group->done || (place == 0 && !landing_); });
  if (!group->done) {
    landing_ = true;
    gathering_.reset();
    lock.unlock();
    try {
      group->landed = intake_.Land(group->arrivals);
    } catch (...) {
      group->failure = std::current_exception();
    }
    lock.lock();
    landing_ = false;
    group->done = true;
    changed_.notify_all();
  }
  --waiting_;
  if (group->failure) std::rethrow_exception(group->failure);
  return group->landed[place];
}

}  // namespace weir::ingest
