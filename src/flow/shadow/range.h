#pragma once

#include "flow/shadow/rehearsal.h"

namespace weir::flow {

// If the producer has gone back within the backlog and the repair would spoil what came since: the last batch
// that it should cover.
std::optional<Sequence> EndOfChange(Engine& engine, const Rehearsal& rehearsal,
                                    const detect::Baseline& baseline);

}  // namespace weir::flow
