#pragma once

#include <optional>
#include <string_view>

#include "time/time.h"

namespace weir {

// The date in a file's name, under each habit of writing one. Both are set and equal for 2020-11-09 or
// 9 Nov 2020, they differ for 09-11-2020, and only one is set for 25-11-2020.
struct NameDate {
  std::optional<Time> day_first;
  std::optional<Time> month_first;
};

NameDate FindDateInName(std::string_view name);

}  // namespace weir
