#pragma once

#include "detect/memory.h"

namespace weir::detect {

// One item of Baseline::Describe's `fields`.
Json DescribeField(const FieldPath& path, const FieldHistory& history, bool sensitive);

// The checks that lack history, in words.
std::vector<std::string> ChecksStillLearning(const Memory& memory, bool cadence_known);

}  // namespace weir::detect
