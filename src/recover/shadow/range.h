#pragma once

#include "detect/baseline.h"
#include "recover/shadow/shadow_backlog.h"

namespace weir::recover {

// If the producer has gone back within the backlog and the repair would spoil what came since: the last batch
// that it should cover.
std::optional<Sequence> EndOfChange(const view::Deps& deps, const ShadowBacklog& shadow,
                                    const detect::Baseline& baseline);

}  // namespace weir::recover
