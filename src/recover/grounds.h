#pragma once

#include "control/tables.h"
#include "detect/baseline.h"
#include "repair/proof/proof.h"

namespace weir::recover {

// What a repair for this open incident is judged against. `baseline` must outlive it.
repair::Grounds GroundsFor(control::Tables& tables, const control::Incident& incident,
                           const detect::Baseline& baseline);

}  // namespace weir::recover
