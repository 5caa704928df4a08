#pragma once

#include "flow/engine.h"
#include "repair/proof/proof.h"

namespace weir::flow {

// What a repair for this open incident is judged against. `baseline` must outlive it.
repair::Grounds GroundsFor(Engine& engine, const control::Incident& incident,
                           const detect::Baseline& baseline);

// The findings that the repair was approved for, even if its incident has reopened for others since.
std::vector<detect::Finding> RepairedFindings(Engine& engine, const control::ApprovedRepair& approved);

}  // namespace weir::flow
