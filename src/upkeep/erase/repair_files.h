#pragma once

#include <functional>

#include "control/tables.h"

namespace weir::upkeep {

// Cuts the feed's stored repair files down to their steps. Examples go whether or not they match, since they
// are parts of records; comments go if the file quotes an erased value. Returns the digests of those that
// quote one all the same, in a step or a program.
std::vector<std::string> TrimRepairFiles(control::Repairs& repairs, const std::string& feed,
                                         const std::function<bool(std::string_view)>& quotes);

}  // namespace weir::upkeep
