#pragma once

#include "flow/kafka/topic_door.h"
#include "service/workspace.h"

namespace weir::service {

// A part of the workspace.
struct TopicInput {
  explicit TopicInput(Workspace& workspace) : door(workspace.engine()) {}
  flow::TopicDoor door;
};

}  // namespace weir::service
