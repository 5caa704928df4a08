#include "report/waiting.h"

#include "base/error.h"
#include "view/product_chains.h"

namespace weir::report {

Waiting RecordsWaiting(const view::Deps& deps, const config::ProductOptions& product, const std::string& feed,
                       const control::Checkpoint& checkpoint) {
  constexpr int64_t kBatchesToRead = 1000;
  constexpr int64_t kBytesToRead = 64 << 20;
  control::Batches& batches = deps.tables.batches;
  Waiting waiting{batches.Records(feed, checkpoint.sequence) -
                  RecordsHad(batches, feed, checkpoint, checkpoint.sequence)};
  for (const control::SplitBatch& split :
       deps.tables.splits.From(product.name, {checkpoint.sequence.value + 1})) {
    if (split.feed != feed || !split.head_delivered) continue;
    const control::Batch batch = batches.Get(split.batch);
    try {
      if (!checkpoint.Has(batch))
        waiting.records -= deps.views.Get(batch, deps.views.ChainFor(batch), view::Part::Head(split)).records;
    } catch (const Error&) {
      return {0, false};
    }
  }
  // The catalogue counts what inspection saw, so records that are set aside for others have to be read.
  const std::vector<control::Batch> next = batches.After(feed, checkpoint.sequence, control::kEndOfLog, 1);
  view::ProductChains chains(deps, product);
  if (next.empty() || !chains.MaySpareRecords(feed)) return waiting;
  int64_t bytes = 0;
  int64_t count = 0;
  for (const control::Batch& batch :
       batches.After(feed, checkpoint.sequence, control::kEndOfLog, kBatchesToRead + 1)) {
    bytes += batch.bytes;
    if (++count > kBatchesToRead || bytes > kBytesToRead) return {waiting.records, false};
    if (!batch.inspected || checkpoint.Has(batch) || !chains.FittedTo(batch).spares_records) continue;
    try {
      waiting.records += deps.views.Get(batch, chains.For(batch)).records - deps.views.Current(batch).records;
    } catch (const Error&) {
      return {waiting.records, false};  // Delivery meets the same trouble, and reports it.
    }
  }
  return waiting;
}

}  // namespace weir::report
