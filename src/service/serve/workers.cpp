#include "service/serve/workers.h"

#include <algorithm>

#include "flow/advance.h"
#include "flow/cluster/placement.h"
#include "flow/inspection.h"
#include "service/serve/event_log.h"
#include "service/task.h"
#include "time/schedule.h"

namespace weir::service {
namespace {

constexpr Duration kWorkerLookInterval(200);
constexpr Duration kInspectionGathering(20);  // Lets a busy stream's pieces share one commit.
constexpr Duration kWorkerRetry(1000);
constexpr Duration kStalledRetry(5000);
constexpr Duration kClockCheckInterval(5000);
constexpr Duration kIdleViewLife = std::chrono::minutes(2);

LogLevel LevelOfEvent(const control::Event& event) {
  for (const std::string_view ending : {"opened", "held", "_failed", "_low", "_blocked"}) {
    if (event.type.ends_with(ending)) return LogLevel::kWarning;
  }
  return LogLevel::kInfo;
}

// Then everything fails, and the server's Presence says why, once.
bool IsCutOff(Workspace& workspace) {
  try {
    return !flow::IsInForce(workspace.database(), workspace.config().digest);
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

void Bell::Ring() {
  const std::scoped_lock lock(mutex_);
  ++rings_;
  rung_.notify_all();
}

void Bell::Wait(uint64_t& heard, Duration longest) {
  std::unique_lock lock(mutex_);
  rung_.wait_for(lock, longest, [&] { return rings_ != heard; });
  heard = rings_;
}

Workers::Workers(Workspace& workspace)
    : workspace_(workspace),
      last_logged_event_(workspace.ledger().events.LastId()),
      deliveries_(workspace.engine()) {
  Bells& bells = workspace.Part<Bells>();
  const auto on = [](Bell& bell, Duration longest) {
    uint64_t heard = 0;
    bell.Wait(heard, Duration(0));
    return [&bell, longest, heard]() mutable { bell.Wait(heard, longest); };
  };
  flow::Engine& engine = workspace.engine();

  Start("inspection", on(bells.landed, kWorkerLookInterval), [this] { Inspect(); });
  Start("audit", on(bells.stopping, kWorkerLookInterval), [this] { LogAuditTrail(); });
  Start("verification", on(bells.stopping, kWorkerLookInterval), [this] { VerifyReplays(); });
  Start("clock", on(bells.stopping, kClockCheckInterval), [&engine] {
    engine.views.ForgetIdle(kIdleViewLife);
    for (const flow::FeedOptions& feed : engine.options.feeds) {
      // A feed with batches waiting is not late, whatever its baseline last saw.
      if (engine.ledger.batches.Uninspected(feed.name, 1).empty())
        flow::CheckClock(engine, feed.name, engine.clock.Now());
    }
  });
  Start("dispatch", on(bells.inspected, kWorkerLookInterval), [this] { deliveries_.Refill(); });
  for (size_t i = 0; i < deliveries_.useful_threads(); ++i)
    Start("delivery", [this] { deliveries_.AwaitWork(); }, [this] { deliveries_.DeliverNext(); });
  for (const Task& task : Tasks()) {
    Start(task.name, on(bells.stopping, task.pause),
          [this, &task] { RunTaskIfOurs(task, {workspace_, false, stop_}); });
  }
}

Workers::~Workers() {
  stop_ = true;
  deliveries_.Close();
  Bells& bells = workspace_.Part<Bells>();
  for (Bell* bell : {&bells.landed, &bells.inspected, &bells.stopping}) bell->Ring();
  for (std::thread& thread : threads_) thread.join();
  try {
    LogAuditTrail();
  } catch (const Error& error) {
    LogEvent(LogLevel::kError, "worker_failed", error.what(), Json::Object({{"worker", "audit"}}));
  }
}

void Workers::Start(std::string name, std::function<void()> wait, std::function<void()> work) {
  threads_.emplace_back([this, name = std::move(name), wait = std::move(wait), work = std::move(work)] {
    std::string last_failure;
    while (!stop_) {
      try {
        work();
        last_failure.clear();
      } catch (const std::exception& error) {
        if (last_failure != error.what() && !IsCutOff(workspace_))
          LogEvent(LogLevel::kError, "worker_failed", error.what(), Json::Object({{"worker", name}}));
        last_failure = error.what();
        if (!stop_) std::this_thread::sleep_for(kWorkerRetry);
      }
      wait();
    }
  });
}

void Workers::Inspect() {
  flow::Engine& engine = workspace_.engine();
  bool inspected = false;
  for (const flow::FeedOptions& feed : engine.options.feeds) {
    const Time now = engine.clock.Now();
    if (stop_ || IsStillWaiting(now, stalled_until_[feed.name], kStalledRetry) ||
        engine.ledger.batches.Uninspected(feed.name, 1).empty() || !flow::ReadsHere(engine, feed))
      continue;
    flow::InspectFeed(engine, feed.name);
    if (!engine.ledger.feeds.Get(feed.name).stalled.empty()) stalled_until_[feed.name] = now + kStalledRetry;
    inspected = true;
  }
  if (!inspected) return;
  workspace_.Part<Bells>().inspected.Ring();
  std::this_thread::sleep_for(kInspectionGathering);
}

void Workers::VerifyReplays() {
  const auto replaying = [](const control::Incident& incident) {
    return incident.state == control::State::kReplaying;
  };
  if (std::ranges::any_of(workspace_.ledger().incidents.Unresolved(), replaying))
    flow::VerifyReplays(workspace_.engine());
}

void Workers::LogAuditTrail() {
  for (const control::Event& event : workspace_.ledger().events.After(last_logged_event_, 1000)) {
    LogEvent(LevelOfEvent(event), event.type, event.message,
             Json::Object({{"feed", event.feed},
                           {"incident", event.incident ? std::to_string(event.incident.value) : ""},
                           {"actor", event.actor}}));
    last_logged_event_ = event.id;
  }
}

}  // namespace weir::service
