#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspect/deps.h"
#include "recover/shadow/shadow_backlog.h"

namespace weir::recover {

// Whether the resend replaces any of the batches that show the incident's change.
bool Answers(const control::Batch& resend, const control::Incident& incident);

// The landed resend that has this digest, with the others on offer that it does not overlap.
std::optional<Candidate> FindResend(control::Tables& tables, const control::Incident& incident,
                                    const std::string& sha256);

// The resend, approved for another incident, that has replaced every batch which showed this one's change.
std::optional<control::Batch> ResendCovering(control::Tables& tables, const control::Incident& incident);

// The open incident that a resend answers. If there is none, one is opened to carry its approval.
control::Incident IncidentForResend(const inspect::Deps& deps, const control::Batch& resend,
                                    const std::string& actor);

// The readers that already have originals which these resends replace.
std::vector<std::string> AlreadyPassed(const config::Options& options, control::Tables& tables,
                                       const std::vector<control::Batch>& resends);

}  // namespace weir::recover
