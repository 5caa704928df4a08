#include "service/task.h"

#include "base/error.h"
#include "service/workspace.h"

namespace weir::service {
namespace {

std::vector<Task>& TaskTable() {
  static std::vector<Task> tasks;
  return tasks;
}

}  // namespace

TaskRegistration::TaskRegistration(Task task) { TaskTable().push_back(std::move(task)); }

const std::vector<Task>& Tasks() { return TaskTable(); }

std::vector<std::string> RunTasks(Workspace& workspace, Task::Phase phase) {
  std::vector<std::string> problems;
  if (workspace.Part<Serving>().on) return problems;
  const std::atomic<bool> never = false;
  for (const Task& task : Tasks()) {
    try {
      if (task.phase == phase) task.run({workspace, true, never});
    } catch (const Error& error) {
      problems.push_back(fmt::format("{}: {}", task.name, error.what()));
    }
  }
  return problems;
}

}  // namespace weir::service
