#pragma once

#include "config/options.h"
#include "control/tables.h"

namespace weir::deliver {

// The batches that a product lacks on all its inputs, in landing order, through `until`: about `limit`
// at most. They end before the first that is not inspected. `offered` resends count as approved.
std::vector<control::Batch> Backlog(control::Tables& tables, const config::ProductOptions& product,
                                    const control::Product& position, Sequence until = control::kEndOfLog,
                                    int64_t limit = INT64_MAX,
                                    const std::vector<control::Batch>& offered = {});

// Moves `checkpoint.sequence` up to the first batch that one of its lanes lacks.
void CloseUp(control::Batches& batches, const std::string& feed, control::Checkpoint& checkpoint);

// The last place in the landing order that the product's holds and its streams' hold-back let it have. That
// includes a split batch for as long as its head is what comes next of it.
Sequence ReleasedThrough(const Clock& clock, const config::Options& options, control::Tables& tables,
                         const config::ProductOptions& product);

}  // namespace weir::deliver
