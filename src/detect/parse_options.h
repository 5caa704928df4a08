#pragma once

#include <string>
#include <vector>

#include "base/setting.h"
#include "detect/options.h"

namespace weir::detect {

// The keys of a feed that ParseOptions reads.
std::vector<std::string> OptionKeys();
Options ParseOptions(const Setting& feed);

}  // namespace weir::detect
