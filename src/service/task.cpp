#include "service/task.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "cluster/placement.h"
#include "config/topic_options.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

std::vector<Task>& TaskTable() {
  static std::vector<Task> tasks;
  return tasks;
}

}  // namespace

TaskRegistration::TaskRegistration(Task task) { TaskTable().push_back(std::move(task)); }

Task Task::Started(Workspace& workspace) const {
  Task started = *this;
  if (start) started.run = start(workspace);
  return started;
}

const std::vector<Task>& Tasks() { return TaskTable(); }

void RunTaskIfOurs(const Task& task, const TaskRun& run) {
  Workspace& workspace = run.workspace;
  store::Database& database = workspace.database();
  if (!database.shared()) return task.run(run);
  // A command may run on anybody's machine, so it leaves what follows from it to the workers.
  if (run.once && std::ranges::any_of(workspace.tables().workers.List(), &control::Worker::alive)) return;
  if (task.where == Task::Where::kEveryWorker) return task.run(run);
  if (task.where == Task::Where::kLogKeeper) {
    const bool first_to_need_it =
        task.phase == Task::Phase::kCollect && config::UsesEmbeddedLog(workspace.options());
    if ((first_to_need_it ? cluster::TryToKeepLog : cluster::KeepsLog)(
            workspace.files(), workspace.options().state, workspace.tables()))
      task.run(run);
    return;
  }
  const std::unique_lock turn(database.NamedLock("task " + task.name), std::try_to_lock);
  if (turn) task.run(run);
}

std::vector<std::string> RunTasks(Workspace& workspace, Task::Phase phase) {
  std::vector<std::string> problems;
  if (workspace.serving()) return problems;
  const std::atomic<bool> never = false;
  for (const Task& task : Tasks()) {
    try {
      if (task.phase == phase) RunTaskIfOurs(task.Started(workspace), {workspace, true, never});
    } catch (const Error& error) {
      problems.push_back(fmt::format("{}: {}", task.name, error.what()));
    }
  }
  return problems;
}

}  // namespace weir::service
