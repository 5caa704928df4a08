#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "deliver/deps.h"
#include "deliver/fallback_options.h"
#include "deliver/sink.h"
#include "view/deps.h"

namespace weir::deliver {

// The first change that holds the product and that no default covers. The fallback stops there.
std::optional<control::StoredFinding> UncoveredFinding(const view::Deps& deps,
                                                       const config::ProductOptions& product,
                                                       const Fallback& fallback);

// Up to `limit` batches that follow the fallback's cursor, with the defaults filled in.
std::vector<OutgoingBatch> NextDegraded(const Deps& deps, const config::ProductOptions& product,
                                        const Fallback& fallback, Sequence until, int64_t limit);

}  // namespace weir::deliver
