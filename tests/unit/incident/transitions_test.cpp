#include "incident/transitions.h"

#include <gtest/gtest.h>

namespace weir::incident {
namespace {

TEST(Transitions, OnlyAnApprovalAfterAPassLeadsToAReplay) {
  for (const State state :
       {State::kContained, State::kAwaitingApproval, State::kReplaying, State::kResolved}) {
    for (const Trigger trigger :
         {Trigger::kShadowPassed, Trigger::kPassVoided, Trigger::kApproved, Trigger::kVerified,
          Trigger::kAccepted, Trigger::kFaded, Trigger::kRelapse}) {
      const bool approves = state == State::kAwaitingApproval && trigger == Trigger::kApproved;
      EXPECT_EQ(Next(state, trigger) == State::kReplaying, approves);
      // A settled incident moves only when the change comes back.
      if (state == State::kResolved) {
        EXPECT_EQ(Next(state, trigger).has_value(), trigger == Trigger::kRelapse);
      }
    }
  }
}

}  // namespace
}  // namespace weir::incident
