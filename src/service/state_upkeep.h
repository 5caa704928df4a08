#pragma once

#include "config/state_folder.h"
#include "service/config.h"

namespace weir::service {

// The state folder, for a backup or a restore. Throws Error(kInvalid) if the control state is not in it.
config::StateFolder SelfContainedState(const Config& config);

Json MoveControl(const Config& config);  // As upkeep::MoveControl.

}  // namespace weir::service
