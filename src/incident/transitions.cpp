#include "incident/transitions.h"

namespace weir::incident {

std::optional<State> Next(State state, Trigger trigger) {
  const auto when = [](bool allowed, State next) { return allowed ? std::optional(next) : std::nullopt; };
  switch (trigger) {
    case Trigger::kShadowPassed:
      return when(IsOpen(state), State::kAwaitingApproval);
    case Trigger::kPassVoided:
      return when(state == State::kAwaitingApproval, State::kContained);
    case Trigger::kApproved:
      return when(state == State::kAwaitingApproval, State::kReplaying);
    case Trigger::kVerified:
      return when(state == State::kReplaying, State::kResolved);
    case Trigger::kAccepted:
    case Trigger::kFaded:
      return when(IsOpen(state), State::kResolved);
    case Trigger::kRelapse:
      return when(!IsOpen(state), State::kContained);
  }
  return {};
}

}  // namespace weir::incident
