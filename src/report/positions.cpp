#include "report/positions.h"

#include <algorithm>

namespace weir::report {
namespace {

using control::Batch;

Json HoldOffsets(const config::Options& options, control::Tables& tables,
                 const config::ProductOptions* product, const control::Hold& hold) {
  Json offsets = Json::Object();
  if (product == nullptr) return offsets;
  for (const auto& [feed, use] : product->inputs) {
    if (!options.Feed(feed).topic) continue;
    const control::Checkpoint passed =
        hold.enforced ? tables.products.Get(hold.product).On(feed) : control::Checkpoint();
    Json& next = offsets.Set(feed, NextOffsets(tables, feed, passed, hold.at));
    if (const auto split = tables.splits.Find(hold.product, hold.at); split && split->feed == feed)
      PassHead(tables, *split, passed, next);
  }
  return offsets;
}

}  // namespace

Json BatchNameAt(control::Tables& tables, Sequence sequence) {
  const std::optional<Batch> batch = sequence ? tables.batches.FirstFrom(sequence) : std::nullopt;
  return batch ? Json(batch->name) : Json();
}

Json NextOffsets(control::Tables& tables, const std::string& feed, const control::Checkpoint& checkpoint,
                 Sequence place) {
  std::map<Sequence, control::PartitionOffsets> known;
  const auto offsets_after = [&](Sequence through) -> const control::PartitionOffsets& {
    const Sequence from = std::max(place, Sequence{through.value + 1});
    if (!known.contains(from)) known[from] = tables.partitions.OffsetsAt(feed, from);
    return known[from];
  };
  Json offsets = Json::Object();
  for (const auto& [partition, offset] : offsets_after(checkpoint.sequence)) {
    const control::PartitionOffsets& ahead = offsets_after(checkpoint.At(partition));
    offsets.Set(std::to_string(partition), ahead.contains(partition) ? ahead.at(partition) : offset);
  }
  return offsets;
}

void PassHead(control::Tables& tables, const control::SplitBatch& split,
              const control::Checkpoint& checkpoint, Json& offsets) {
  const control::Batch batch = tables.batches.Get(split.batch);
  if (!batch.offsets || checkpoint.Has(batch)) return;
  offsets.Set(std::to_string(batch.offsets->partition),
              batch.offsets->first + static_cast<int64_t>(split.record) - 1);
}

Json HoldReport(const view::Deps& deps, const control::Hold& hold, Escapes escapes) {
  const config::Options& options = deps.options;
  control::Tables& tables = deps.tables;
  const config::ProductOptions* product = options.FindProduct(hold.product);
  return Json::Object({{"product", hold.product},
                       {"owner", TextOrNull(product != nullptr ? product->owner : "")},
                       {"incident", std::to_string(hold.incident.value)},
                       {"enforced", hold.enforced},
                       {"unknown_lineage", hold.unknown},
                       {"reason", hold.reason},
                       {"at", BatchNameAt(tables, hold.at)},
                       {"offsets", HoldOffsets(options, tables, product, hold)},
                       {"escaped", escapes.records},
                       {"escaped_exact", escapes.exact}});
}

}  // namespace weir::report
