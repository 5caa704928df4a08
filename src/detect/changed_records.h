#pragma once

#include "detect/finding.h"

namespace weir::detect {

enum class Changed { kNo, kPerhaps, kYes };

// Whether a record from after the start of a change has that change.
Changed HasChange(const Json& record, const Finding& finding);

}  // namespace weir::detect
