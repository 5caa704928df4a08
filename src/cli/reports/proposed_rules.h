#pragma once

#include "base/json.h"

namespace weir::cli {

// As service::ProposeRules gives them, in a form to paste into weir.yaml. Nothing if there are none.
void PrintProposedRules(const Json& rules);

}  // namespace weir::cli
