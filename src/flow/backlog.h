#pragma once

#include "flow/engine.h"
#include "flow/sink.h"

namespace weir::flow {

// The batches that a product lacks on all its inputs, in landing order, through `until`: about `limit`
// at most. They end before the first that is not inspected. `offered` resends count as approved.
std::vector<control::Batch> Backlog(Engine& engine, const ProductOptions& product,
                                    const control::Product& position, Sequence until = control::kEndOfLog,
                                    int64_t limit = INT64_MAX,
                                    const std::vector<control::Batch>& offered = {});

// Moves `checkpoint.sequence` up to the first batch that one of its lanes lacks.
void CloseUp(control::Batches& batches, const std::string& feed, control::Checkpoint& checkpoint);

// The records of the batches after `after` that a product with this checkpoint has.
int64_t RecordsHad(control::Batches& batches, const std::string& feed, const control::Checkpoint& checkpoint,
                   Sequence after);

struct Waiting {
  int64_t records = 0;
  bool complete = true;  // If not, there may be more.
};

// What the product has yet to get of one feed.
Waiting RecordsWaiting(Engine& engine, const ProductOptions& product, const std::string& feed,
                       const control::Checkpoint& checkpoint);

// The last place in the landing order that the product's holds and its streams' hold-back let it have.
Sequence ReleasedThrough(Engine& engine, const ProductOptions& product);

}  // namespace weir::flow
