#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "time/time.h"

namespace weir::service {

class Workspace;

struct TaskRun {
  Workspace& workspace;
  bool once;                      // After a command, and not under `serve`.
  const std::atomic<bool>& stop;  // A long task gives up when this is set.
};

// Work that nobody asks for. `serve` runs each task over and over on a thread of its own. Without
// `serve`, commands run them once, by phase. A task decides for itself whether anything is due, holds
// no lock while it waits, and reports an outside failure instead of throwing it.
struct Task {
  enum class Phase {
    kCollect,   // Brings data in. `check` runs it; no other command does.
    kPrepare,   // What decisions rest on, such as lineage. `ingest` and `check` run it before they inspect.
    kReview,    // Looks outside at how things stand. `check` runs it after it has delivered.
    kFollowUp,  // Acts on decisions. Every command that writes runs it at its end.
    kTell,      // Alerts: after all the rest.
  };
  std::string name;
  Phase phase = Phase::kFollowUp;
  Duration pause = std::chrono::seconds(1);  // Between runs under `serve`.
  // Where workers share the control state, a task runs on one at a time, unless it says otherwise.
  enum class Where { kOneWorker, kEveryWorker, kLogKeeper };  // The last has the embedded log.
  Where where = Where::kOneWorker;
  using Run = std::function<void(const TaskRun&)>;
  Run run;
  // In place of `run`, for a task that keeps something from one run to the next.
  std::function<Run(Workspace&)> start;

  Task Started(Workspace& workspace) const;  // With its `run`.
};

struct TaskRegistration {
  explicit TaskRegistration(Task task);
};

const std::vector<Task>& Tasks();

// Does nothing if it is another worker's to run, or another is running it now.
void RunTaskIfOurs(const Task& task, const TaskRun& run);

// Runs one phase's tasks once, and returns a message for each that threw. Under `serve` it does nothing.
std::vector<std::string> RunTasks(Workspace& workspace, Task::Phase phase);

}  // namespace weir::service
