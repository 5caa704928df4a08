#pragma once

#include <optional>

#include "view/deps.h"

namespace weir::report {

// ProductReport with `open`, the `reasons` why it is not, and `notes` on what is amiss and closes no gate.
// With `fresh`, each input must have been inspected that recently.
Json GateReport(const view::Deps& deps, const config::ProductOptions& product, Time now,
                std::optional<Duration> fresh);

}  // namespace weir::report
