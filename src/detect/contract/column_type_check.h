#pragma once

#include <memory>

#include "detect/check.h"

namespace weir::detect {

// Warns when a Parquet or Arrow column gets another width, scale, unit or zone. It has nothing to do in other
// formats.
std::unique_ptr<Check> MakeColumnTypeCheck();

}  // namespace weir::detect
