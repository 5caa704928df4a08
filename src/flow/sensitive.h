#pragma once

#include "flow/engine.h"

namespace weir::flow {

// The feed's sensitive fields, and whatever they have been renamed to.
std::vector<FieldPath> SensitivePaths(Engine& engine, const std::string& feed);

// The record with every value at or below these paths replaced by a mark.
Json Masked(Json record, const std::vector<FieldPath>& sensitive);

}  // namespace weir::flow
