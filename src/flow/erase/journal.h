#pragma once

#include "flow/erase/search.h"

// A batch's bytes are in the log and its counts in the catalogue. A journal row keeps the two in step
// across a crash.
namespace weir::flow {

// Rewrites one batch without its matches. Returns how many other records had to go too, because they
// were unreadable and could not be written back.
int64_t RewriteWithout(Engine& engine, const BatchMatches& matches);

// Settles a rewrite that was interrupted. Call it before anything reads batches.
void FinishErasure(Engine& engine);

}  // namespace weir::flow
