#pragma once

#include "inspect/deps.h"

// Repairs that are approved before their change has come. A refusal throws Error(kRefused).
namespace weir::recover {

// The same file for the same feed is one expectation while it is pending.
control::Expectation Expect(const inspect::Deps& deps, const std::string& feed, const repair::Repair& repair,
                            const std::string& reason, const std::string& by);
control::Expectation ApproveExpectation(const contain::Deps& deps, const std::string& id,
                                        const std::string& sha256, int64_t budget, const std::string& by);
control::Expectation WithdrawExpectation(const contain::Deps& deps, const std::string& id,
                                         const std::string& reason, const std::string& by);

// Tries each approved expectation once on each open incident of `feed`, or of any if that is empty. One that
// is for exactly that change, and passes shadow within its budget, releases the incident. Returns those.
std::vector<control::Expectation> MeetExpectations(const inspect::Deps& deps, const std::string& feed);

}  // namespace weir::recover
