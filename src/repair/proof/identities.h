#pragma once

#include <optional>

#include "detect/memory.h"

namespace weir::repair {

using detect::Identity;

// What the identity gives for one record.
std::optional<double> ExpectedBy(const Identity& identity, const Json& record);

// The first of the fields that may bear witness: history has their rows, and no finding concerns them.
std::vector<FieldPath> SoundFields(const detect::Memory& memory,
                                   const std::vector<detect::Finding>& findings);

}  // namespace weir::repair
