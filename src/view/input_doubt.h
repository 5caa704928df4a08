#pragma once

#include <optional>

#include "view/deps.h"

namespace weir::view {

// A product that lists a field which has never arrived may have misspelt any other, so its lineage is
// unknown. This says so, completing "PRODUCT is held because ...". `arriving` counts as arrived.
std::optional<std::string> DoubtAboutInputs(const Deps& deps, const config::ProductOptions& product,
                                            const std::string& feed,
                                            const std::optional<FieldPath>& arriving = {});

}  // namespace weir::view
