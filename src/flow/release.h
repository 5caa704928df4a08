#pragma once

#include "flow/engine.h"

namespace weir::flow {

// The two ways that a person ends a hold. Each is one transaction and delivers nothing. A refusal
// throws Error(kRefused) and changes nothing.

struct Approval {
  IncidentId incident;
  std::string sha256;
  int64_t budget = 0;
  std::string by;
};

// Promotes the repair or resend that passed shadow with exactly this digest, and opens the gates.
// Repeating it while the incident is replaying does nothing.
void Approve(Engine& engine, const Approval& approval);

struct Acceptance {
  IncidentId incident;
  std::string reason;
  bool once = false;
  bool false_alarm = false;  // Only for the record.
  std::string by;
};

// Returns the products that it released.
std::vector<std::string> Accept(Engine& engine, const Acceptance& acceptance);

// The latest shadow run of this incident that could be approved as things stand.
std::optional<control::Trial> ApprovableTrial(Engine& engine, const control::Incident& incident);

// After the feed's repairs or resends have changed: earlier passes prove nothing. In a transaction.
void VoidPasses(Engine& engine, const std::string& feed);
// The same if batches that were inspected read differently now, so that what approvals promised is void too.
void VoidPassesAndPromises(Engine& engine, const std::string& feed);

}  // namespace weir::flow
