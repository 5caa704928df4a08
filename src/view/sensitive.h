#pragma once

#include "config/options.h"
#include "control/tables.h"

namespace weir::view {

// The feed's sensitive fields, whatever they have been renamed to, and the fields that have had their values.
std::vector<FieldPath> SensitivePaths(const config::Options& options, control::Tables& tables,
                                      const std::string& feed);

// The record with every value at or below these paths replaced by a mark.
Json Masked(Json record, const std::vector<FieldPath>& sensitive);

}  // namespace weir::view
