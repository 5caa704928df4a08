#pragma once

#include <string>

#include "base/json.h"

namespace weir::repair {

// As Python's json.dumps writes it: with ", " and ": ", and with \u for all that is not ASCII.
std::string SpacedJson(const Json& value);

}  // namespace weir::repair
