#include "service/serve/delivery_queue.h"

#include <algorithm>
#include <utility>

#include "deliver/delivery.h"
#include "deliver/survey.h"

namespace weir::service {
namespace {

// With PostgreSQL each takes up a connection while it delivers.
constexpr size_t kDeliveriesAtOnceShared = 8;
constexpr size_t kDeliveriesAtOnceAlone = 32;
constexpr Duration kDeliveryTurn = std::chrono::seconds(2);  // While others wait.
constexpr Duration kHeldOutputRest = std::chrono::seconds(2);
constexpr Duration kIdleOutputRest = std::chrono::seconds(30);
constexpr Duration kIdleVisitSpacing(300);

}  // namespace

DeliveryQueue::DeliveryQueue(const deliver::Deps& deps) : deps_(deps) {
  for (const std::unique_ptr<deliver::Output>& output : deps.outputs.all()) {
    if (!output->sink || !output->sink->traits().pulled) visits_.emplace_back().output = output.get();
  }
}

size_t DeliveryQueue::useful_threads() const {
  return std::min(visits_.size(),
                  deps_.tables.database.shared() ? kDeliveriesAtOnceShared : kDeliveriesAtOnceAlone);
}

void DeliveryQueue::Refill() {
  const deliver::DeliverySurvey survey(deps_);
  const Steady::time_point now = Steady::now();
  const std::scoped_lock lock(mutex_);
  const Duration idle_rest = std::max(kIdleOutputRest, kIdleVisitSpacing * std::ssize(visits_));
  const bool crowded = !waiting_.empty();
  if (std::exchange(last_event_, survey.last_event()) != survey.last_event()) last_event_at_ = now;
  // What came just before a new hold point leaves once its stream's hold-back is over.
  const bool settling = now - last_event_at_ < kHeldOutputRest;
  for (Visit& visit : visits_) {
    const auto since = now - visit.tried;
    if (visit.taken) {
      if (crowded && since > kDeliveryTurn) visit.give_way = true;
      continue;
    }
    // Whatever releases a product adds to the audit trail.
    const bool held = survey.IsHeld(visit.output->product->name);
    const bool may_move =
        visit.output->fallback
            ? held
            : !held || settling || visit.last_event != survey.last_event() || since > kHeldOutputRest;
    const bool due = (may_move && survey.IsBehind(visit.output->name, *visit.output->product)) ||
                     survey.HasLooseEnds(visit.output->name);
    if (!due && since < idle_rest && visit.last_event >= 0) continue;
    visit.taken = true;
    visit.last_event = survey.last_event();
    waiting_.push_back(&visit);
    filled_.notify_one();
  }
}

void DeliveryQueue::AwaitWork() {
  std::unique_lock lock(mutex_);
  filled_.wait(lock, [this] { return closed_ || !waiting_.empty(); });
}

void DeliveryQueue::DeliverNext() {
  std::unique_lock lock(mutex_);
  if (closed_ || waiting_.empty()) return;
  Visit& visit = *waiting_.front();
  waiting_.pop_front();
  visit.tried = Steady::now();
  visit.give_way = false;
  lock.unlock();
  std::exception_ptr failure;
  try {
    Deliver(visit);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  visit.taken = false;
  if (failure) std::rethrow_exception(failure);
}

void DeliveryQueue::Deliver(Visit& visit) {
  std::unique_lock turn(deps_.locks.Delivery(visit.output->name), std::defer_lock);
  if (!visit.output->has_lanes && !turn.try_lock()) return;  // Another worker is at it.
  deliver::Deliver(deps_, visit.output->name, {.wait_for_retry = true, .stop = &visit.give_way});
}

void DeliveryQueue::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (Visit& visit : visits_) visit.give_way = true;
  filled_.notify_all();
}

}  // namespace weir::service
