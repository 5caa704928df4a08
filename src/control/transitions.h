#pragma once

#include <optional>
#include <string_view>

namespace weir::control {

enum class State { kContained, kAwaitingApproval, kReplaying, kResolved };

enum class Trigger {
  kShadowPassed,
  kPassVoided,  // The feed's repairs changed since.
  kApproved,
  kVerified,
  kAccepted,
  kFaded,    // The change ended by itself, and nothing is held for it.
  kRelapse,  // Also a rollback, and a replay that fails verification.
};

// The whole state machine of an incident. Nothing when the trigger is not allowed in that state.
std::optional<State> Next(State state, Trigger trigger);

// Whether an incident in this state holds its products and waits for a person.
inline bool IsOpen(State state) { return state == State::kContained || state == State::kAwaitingApproval; }

std::string_view Name(State state);

}  // namespace weir::control
