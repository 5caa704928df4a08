#pragma once

#include "inspect/deps.h"

namespace weir::recover {

// The two ways that a person ends a hold. Each is one transaction and delivers nothing. A refusal
// throws Error(kRefused) and changes nothing.

struct Approval {
  IncidentId incident;
  std::string sha256;
  int64_t budget = 0;
  std::string by;
  std::optional<std::string> expectation;  // If it was given beforehand. It is used up.
};

// Promotes the repair or resend that passed shadow with exactly this digest, and opens the gates.
// Repeating it while the incident is replaying does nothing.
void Approve(const inspect::Deps& deps, const Approval& approval);

struct Acceptance {
  IncidentId incident;
  std::string reason;
  bool once = false;
  bool false_alarm = false;  // Only for the record.
  std::string by;
};

// Returns the products that it released.
std::vector<std::string> Accept(const inspect::Deps& deps, const Acceptance& acceptance);

// The deliveries that the incident's held products are owed from what landed after `pin`.
int64_t DeliveriesAfter(const config::Options& options, control::Tables& tables,
                        const control::Incident& incident, Sequence pin);

// The latest shadow run of this incident that could be approved as things stand.
std::optional<control::ShadowRun> ApprovableRun(control::Tables& tables, const control::Incident& incident);

}  // namespace weir::recover
