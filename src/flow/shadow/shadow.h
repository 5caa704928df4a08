#pragma once

#include "flow/shadow/rehearsal.h"

namespace weir::flow {

// Held by a shadow run, and by erasure, which must find all that a run has copied. It is taken before any
// other lock.
store::Lock& ShadowLock(Engine& engine);

// Tries a candidate on an incident's backlog and records the result. It moves no checkpoint, sink or
// baseline. Returns {passed, sha256, backlog, problems, samples, ...}.
Json Shadow(Engine& engine, IncidentId incident, const Candidate& candidate, const std::string& actor);

// Whether the resend replaces any of the batches that show the incident's change.
bool Answers(const control::Batch& resend, const control::Incident& incident);

// The landed resend that has this digest, with the others on offer that it does not overlap.
std::optional<Candidate> FindResend(Engine& engine, const control::Incident& incident,
                                    const std::string& sha256);

// The resend, approved for another incident, that has replaced every batch which showed this one's change.
std::optional<control::Batch> ResendCovering(Engine& engine, const control::Incident& incident);

// The open incident that a resend answers. If there is none, one is opened to carry its approval.
control::Incident IncidentForResend(Engine& engine, const control::Batch& resend, const std::string& actor);

// The readers that already have originals which these resends replace.
std::vector<std::string> AlreadyPassed(Engine& engine, const std::vector<control::Batch>& resends);

}  // namespace weir::flow
