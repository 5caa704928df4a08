#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/error.h"
#include "control/tables.h"

namespace weir::deliver {

inline constexpr Duration kLongestRetry = std::chrono::seconds(60);

Duration RetryPause(int64_t earlier_failures);

// Records how a round of delivery ended. `before` is the product as it was until then.
void NoteSinkHealth(const Clock& clock, control::Tables& tables, const std::string& product,
                    const control::Product& before, const std::optional<Error>& failure);

}  // namespace weir::deliver
