#include "service/serve/delivery_queue.h"

#include <algorithm>
#include <utility>

#include "flow/delivery.h"
#include "flow/delivery_survey.h"
#include "flow/kafka/lanes.h"

namespace weir::service {
namespace {

// With PostgreSQL each takes up a connection while it delivers.
constexpr size_t kDeliveriesAtOnceShared = 8;
constexpr size_t kDeliveriesAtOnceAlone = 32;
constexpr Duration kDeliveryTurn = std::chrono::seconds(2);  // While others wait.
constexpr Duration kHeldRouteRest = std::chrono::seconds(2);
constexpr Duration kIdleRouteRest = std::chrono::seconds(30);
constexpr Duration kIdleVisitSpacing(300);

}  // namespace

DeliveryQueue::DeliveryQueue(flow::Engine& engine) : engine_(engine) {
  for (const flow::ProductOptions& product : engine.options.products) {
    const auto add = [&](std::string name, std::optional<flow::Fallback> fallback) {
      Route& route = routes_.emplace_back();
      route.product = &product;
      route.name = std::move(name);
      route.fallback = std::move(fallback);
    };
    if (!product.sink || !product.sink->IsPulled()) add(product.name, std::nullopt);
    if (auto fallback = flow::ParseFallback(product))
      add(flow::FallbackName(product.name), std::move(fallback));
  }
}

size_t DeliveryQueue::useful_threads() const {
  return std::min(routes_.size(),
                  engine_.ledger.database.shared() ? kDeliveriesAtOnceShared : kDeliveriesAtOnceAlone);
}

void DeliveryQueue::Refill() {
  const flow::DeliverySurvey survey(engine_);
  const Steady::time_point now = Steady::now();
  const std::scoped_lock lock(mutex_);
  const Duration idle_rest = std::max(kIdleRouteRest, kIdleVisitSpacing * std::ssize(routes_));
  const bool crowded = !waiting_.empty();
  if (std::exchange(last_event_, survey.last_event()) != survey.last_event()) last_event_at_ = now;
  // What came just before a new hold point leaves once its stream's hold-back is over.
  const bool settling = now - last_event_at_ < kHeldRouteRest;
  for (Route& route : routes_) {
    const auto since = now - route.tried;
    if (route.taken) {
      if (crowded && since > kDeliveryTurn) route.give_way = true;
      continue;
    }
    // Whatever releases a product adds to the audit trail.
    const bool held = survey.IsHeld(route.product->name);
    const bool may_move = route.fallback ? held
                                         : !held || settling || route.last_event != survey.last_event() ||
                                               since > kHeldRouteRest;
    const bool due =
        (may_move && survey.IsBehind(route.name, *route.product)) || survey.HasLooseEnds(route.name);
    if (!due && since < idle_rest && route.last_event >= 0) continue;
    route.taken = true;
    route.last_event = survey.last_event();
    waiting_.push_back(&route);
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
  Route& route = *waiting_.front();
  waiting_.pop_front();
  route.tried = Steady::now();
  route.give_way = false;
  lock.unlock();
  std::exception_ptr failure;
  try {
    Deliver(route);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  route.taken = false;
  if (failure) std::rethrow_exception(failure);
}

void DeliveryQueue::Deliver(Route& route) {
  std::unique_lock turn(engine_.DeliveryLock(route.name), std::defer_lock);
  const bool side_by_side = !route.fallback && flow::HasLanes(engine_, *route.product);
  if (!side_by_side && !turn.try_lock()) return;  // Another worker is at it.
  const flow::DeliveryOptions options{.wait_for_retry = true, .stop = &route.give_way};
  if (route.fallback) {
    flow::DeliverFallback(engine_, *route.product, *route.fallback, options);
  } else {
    flow::Deliver(engine_, *route.product, options);
  }
}

void DeliveryQueue::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (Route& route : routes_) route.give_way = true;
  filled_.notify_all();
}

}  // namespace weir::service
