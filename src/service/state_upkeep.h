#pragma once

#include "flow/state_folder.h"
#include "service/config.h"

namespace weir::service {

// The state folder, for a backup or a restore. Throws Error(kInvalid) if the control state is not in it.
flow::StateFolder SelfContainedState(const Config& config);

Json MoveControl(const Config& config);  // As flow::MoveControl.

}  // namespace weir::service
