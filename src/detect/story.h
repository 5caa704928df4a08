#pragma once

#include <optional>
#include <string>
#include <vector>

#include "detect/finding.h"

namespace weir::detect {

// Many changes that came together, told as one. It names fields and no values.
struct Story {
  std::string headline;            // "The feed was redesigned: 12 fields renamed and 5 removed"
  std::vector<std::string> lines;  // One for each kind of change, with its first fields.
};

// Nothing for findings that are few enough to read one by one. It passes over those that have ended.
std::optional<Story> StoryOf(const std::vector<Finding>& findings);

}  // namespace weir::detect
