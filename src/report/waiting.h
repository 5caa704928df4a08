#pragma once

#include <string>

#include "view/deps.h"

namespace weir::report {

struct Waiting {
  int64_t records = 0;
  bool complete = true;  // If not, there may be more.
};

// What the product has yet to get of one feed.
Waiting RecordsWaiting(const view::Deps& deps, const config::ProductOptions& product, const std::string& feed,
                       const control::Checkpoint& checkpoint);

}  // namespace weir::report
