#pragma once

#include <string>

#include "outbound/gates/options.h"

// The three things that Weir can do to an outside consumer. Each throws Error(kUnavailable) when it fails,
// after which the action may have taken effect all the same.
namespace weir::outbound {

struct ConsumerState {
  std::string state;   // "running", "paused", or "mixed" while its parts disagree.
  std::string detail;  // Which parts, if any stand out.
};

ConsumerState ObserveConsumer(const OutsideGateOptions& gate);
void SwitchConsumer(const OutsideGateOptions& gate, bool paused);

}  // namespace weir::outbound
