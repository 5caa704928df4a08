#pragma once

#include <atomic>
#include <string>

#include "outbound/alerts/render.h"

namespace weir::outbound {

struct SendResult {
  enum class Outcome { kSent, kTryAgain, kRefused };
  Outcome outcome = Outcome::kSent;
  std::string problem;                // Holds no secret.
  Duration retry_after{0};            // What the receiver asked for.
  std::vector<std::string> still_to;  // With kTryAgain: only these recipients of a mail have yet to get it.
};

// Whether the destination's routing lets the message through.
bool Routes(const Destination& destination, const Message& message);

// One attempt. A failure is a result, not an exception.
SendResult SendAlert(const Destination& destination, const Message& message, const Envelope& envelope,
                     const std::atomic<bool>* cancel = nullptr);

// Returns what went wrong; empty if nothing did.
std::string SendHeartbeat(const Heartbeat& heartbeat, const std::atomic<bool>* cancel = nullptr);

}  // namespace weir::outbound
