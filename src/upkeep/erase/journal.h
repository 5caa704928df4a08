#pragma once

#include "upkeep/erase/search.h"

// A batch's bytes are in the log and its counts in the catalogue. A journal row keeps the two in step
// across a crash.
namespace weir::upkeep {

// A batch without its matches.
struct PlannedRewrite {
  std::shared_ptr<Spool> bytes;
  Json plan;            // What the catalogue is to say of it.
  int64_t dropped = 0;  // As RewriteWithout returns.
};

// Also removes what programs made of the batch.
PlannedRewrite PlanRewrite(const inspect::Deps& deps, const BatchMatches& matches);
void UpdateCatalogue(control::Tables& tables, Sequence sequence, const Json& plan);

// Rewrites one batch without its matches. Returns how many other records had to go too, because they
// were unreadable and could not be written back.
int64_t RewriteWithout(const Deps& deps, const BatchMatches& matches);

// Settles a rewrite that was interrupted. Call it before anything reads batches.
void FinishErasure(const Deps& deps);

}  // namespace weir::upkeep
