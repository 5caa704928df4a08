#pragma once

#include <optional>
#include <string_view>

#include "control/incidents.h"

namespace weir::incident {

using control::State;

enum class Trigger {
  kShadowPassed,
  kPassVoided,  // The feed's repairs changed since.
  kApproved,
  kVerified,
  kAccepted,
  kFaded,    // The change ended by itself, and nothing is held for it.
  kRelapse,  // Also a rollback, and a replay that fails verification.
};

// Which state may follow which. Nothing when the trigger is not allowed in that state.
std::optional<State> Next(State state, Trigger trigger);

}  // namespace weir::incident
