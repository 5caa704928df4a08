#pragma once

#include <functional>
#include <vector>

#include "service/task.h"

namespace weir::service {

// Gives each job a thread, so that a slow one delays no other. After a command each runs once. Under
// `serve` each repeats until the task is stopped or one throws. The first Error is passed on.
void RunSideBySide(const TaskRun& run, const std::vector<std::function<void()>>& jobs);

}  // namespace weir::service
