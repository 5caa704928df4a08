#pragma once

#include <optional>

#include "service/workspace.h"

namespace weir::service {

// The workspace's part that carries `check --now` to the tasks which that command runs.
struct AsOf {
  explicit AsOf(Workspace& /*workspace*/) {}
  std::optional<Time> time;  // Never set under `serve`.
};

inline Time TimeForTasks(Workspace& workspace) {
  return workspace.Part<AsOf>().time.value_or(workspace.clock().Now());
}

}  // namespace weir::service
