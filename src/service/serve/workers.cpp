#include "service/serve/workers.h"

#include <algorithm>

#include "inspect/inspection.h"
#include "recover/verify.h"
#include "service/serve/event_log.h"
#include "service/task.h"
#include "time/schedule.h"

namespace weir::service {
namespace {

constexpr Duration kWorkerLookInterval(200);
constexpr Duration kWorkerRetry(1000);
constexpr Duration kClockCheckInterval(5000);
constexpr Duration kIdleViewLife = std::chrono::minutes(2);

LogLevel LevelOfEvent(const control::Event& event) {
  for (const std::string_view ending : {"opened", "held", "_failed", "_low", "_blocked"}) {
    if (Name(event.type).ends_with(ending)) return LogLevel::kWarning;
  }
  return LogLevel::kInfo;
}

// Then everything fails, and the server's Presence says why, once.
bool IsCutOff(Workspace& workspace) {
  try {
    return !cluster::IsInForce(workspace.tables(), workspace.config().digest);
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

Workers::Workers(Workspace& workspace)
    : workspace_(workspace),
      last_logged_event_(workspace.tables().events.LastId()),
      inspections_(workspace.for_inspect(), workspace.wakeups()),
      deliveries_(workspace.for_deliver()) {
  Wakeups& wakeups = workspace.wakeups();
  const auto on = [](Wakeup& wakeup, Duration longest) {
    uint64_t heard = 0;
    wakeup.Wait(heard, Duration(0));
    return [&wakeup, longest, heard]() mutable { wakeup.Wait(heard, longest); };
  };

  Start("inspection", on(wakeups.landed, kWorkerLookInterval), [this] { inspections_.Refill(); });
  for (size_t i = 0; i < inspections_.useful_threads(); ++i)
    Start("inspection", [this] { inspections_.AwaitWork(); }, [this] { inspections_.InspectNext(); });
  Start("audit", on(wakeups.stopping, kWorkerLookInterval), [this] { LogAuditTrail(); });
  Start("verification", on(wakeups.stopping, kWorkerLookInterval),
        [&workspace] { recover::VerifyReplays(workspace.for_contain()); });
  Start("clock", on(wakeups.stopping, kClockCheckInterval), [this] { CheckClocks(); });
  Start("dispatch", on(wakeups.inspected, kWorkerLookInterval), [this] { deliveries_.Refill(); });
  for (size_t i = 0; i < deliveries_.useful_threads(); ++i)
    Start("delivery", [this] { deliveries_.AwaitWork(); }, [this] { deliveries_.DeliverNext(); });
  for (const Task& task : Tasks()) {
    Start(task.name, on(wakeups.stopping, task.pause),
          [this, started = task.Started(workspace)] { RunTaskIfOurs(started, {workspace_, false, stop_}); });
  }
}

Workers::~Workers() {
  stop_ = true;
  inspections_.Close();
  deliveries_.Close();
  Wakeups& wakeups = workspace_.wakeups();
  for (Wakeup* wakeup : {&wakeups.landed, &wakeups.inspected, &wakeups.stopping}) wakeup->Send();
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

void Workers::CheckClocks() {
  workspace_.views().ForgetIdle(kIdleViewLife);
  for (const config::FeedOptions& feed : workspace_.options().feeds) {
    // A feed with batches waiting is not late, whatever its baseline last saw. One that is busy can wait.
    if (!workspace_.tables().batches.Uninspected(feed.name, 1).empty()) continue;
    const std::unique_lock idle(workspace_.locks().Feed(feed.name), std::try_to_lock);
    if (idle) inspect::CheckClock(workspace_.for_inspect(), feed.name, workspace_.clock().Now());
  }
}

void Workers::LogAuditTrail() {
  for (const control::Event& event : workspace_.tables().events.After(last_logged_event_, 1000)) {
    LogEvent(LevelOfEvent(event), Name(event.type), event.message,
             Json::Object({{"feed", event.feed},
                           {"incident", event.incident ? std::to_string(event.incident.value) : ""},
                           {"actor", event.actor}}));
    last_logged_event_ = event.id;
  }
}

}  // namespace weir::service
