#include "flow/kafka/lane_plan.h"

#include <algorithm>

#include "flow/backlog.h"
#include "flow/delivery.h"
#include "flow/product_chains.h"

namespace weir::flow {
namespace {

using control::Batch;
using control::Lane;

constexpr int64_t kBytesPerTransaction = 16 << 20;

Sequence ReleasedToAll(Engine& engine, const std::vector<const ProductOptions*>& sharers, Sequence until) {
  for (const ProductOptions* product : sharers) until = std::min(until, ReleasedThrough(engine, *product));
  return until;
}

// The position from which to look for what these lanes lack. What it skips is on other lanes.
control::Product SeenFrom(control::Product position, const std::set<Lane>& owned) {
  std::map<std::string, Sequence> starts;
  for (const Lane& lane : owned) {
    if (lane.feed.empty()) continue;
    const Sequence at = position.On(lane.feed).At(lane.partition);
    Sequence& start = starts.try_emplace(lane.feed, at).first->second;
    start = std::min(start, at);
  }
  for (const auto& [feed, start] : starts) position.checkpoints[feed].sequence = start;
  return position;
}

// A batch that is from no partition is a barrier: it waits for all before it, and all after it for it.
std::vector<Batch> OwnedBacklog(Engine& engine, const ProductOptions& product,
                                const control::Product& position, const std::set<Lane>& owned, Sequence until,
                                int64_t limit) {
  const auto is_partitioned = [](const Batch& batch) { return batch.offsets.has_value(); };
  for (control::Product from = SeenFrom(position, owned);;) {
    std::vector<Batch> batches = Backlog(engine, product, from, until, limit);
    if (batches.empty()) return batches;
    const Sequence last = batches.back().through;
    const auto barrier = std::find_if_not(batches.begin(), batches.end(), is_partitioned);
    const bool barred = barrier != batches.end();
    batches.erase(barrier, batches.end());
    std::erase_if(
        batches, [&](const Batch& batch) { return !owned.contains({batch.feed, batch.offsets->partition}); });
    if (!batches.empty() || (barred && !owned.contains(Lane()))) return batches;
    if (barred) {
      batches = Backlog(engine, product, position, until, limit);
      batches.erase(std::find_if(batches.begin(), batches.end(), is_partitioned), batches.end());
      return batches;
    }
    for (auto& [feed, checkpoint] : from.checkpoints)
      checkpoint.sequence = std::max(checkpoint.sequence, last);
  }
}

void KeepOneTransaction(std::vector<Batch>& batches, int64_t limit) {
  std::map<Lane, int64_t> counts;
  int64_t bytes = 0;
  size_t kept = 0;
  for (const Batch& batch : batches) {
    const Lane lane = batch.offsets ? Lane{batch.feed, batch.offsets->partition} : Lane();
    if (++counts[lane] > kParcelsPerLane || bytes >= kBytesPerTransaction || std::cmp_equal(kept, limit))
      break;
    bytes += batch.bytes;
    ++kept;
  }
  batches.resize(kept);
}

}  // namespace

LanePlan PlanLanes(Engine& engine, const std::vector<const ProductOptions*>& sharers,
                   const std::optional<std::set<Lane>>& owned, Sequence until, int64_t limit) {
  const ProductOptions& product = *sharers.front();
  const control::Product position = engine.ledger.products.Get(product.name);
  if (Backlog(engine, product, owned ? SeenFrom(position, *owned) : position, until, 1).empty()) return {};

  LanePlan plan;
  for (const auto& [feed, use] : product.inputs) plan.epochs[feed] = engine.ledger.feeds.Get(feed).epoch;
  until = ReleasedToAll(engine, sharers, until);
  std::vector<Batch> batches = owned ? OwnedBacklog(engine, product, position, *owned, until, limit)
                                     : Backlog(engine, product, position, until, limit);
  KeepOneTransaction(batches, limit);
  const auto is_promised = [&](const ProductOptions* sharer) {
    return static_cast<bool>(engine.ledger.evidence.LastOwedTo(sharer->name));
  };
  const bool verify = !batches.empty() && std::any_of(sharers.begin(), sharers.end(), is_promised);
  std::vector<Chain> chains;
  ProductChains fitted(engine, product);
  for (Batch& batch : batches) {
    chains.push_back(fitted.For(batch));
    plan.parcels.push_back({product.name, position.generation, std::move(batch), {}, verify});
  }
  OpenParcels(engine, plan.parcels, chains);
  return plan;
}

bool IsStillDue(Engine& engine, const std::vector<const ProductOptions*>& sharers, const LanePlan& plan) {
  control::Ledger& ledger = engine.ledger;
  const Parcel& last = plan.parcels.back();
  // Holds go before epochs: an approval that lifts one raises the epoch.
  for (const ProductOptions* product : sharers) {
    for (const control::Hold& hold : ledger.incidents.EnforcedHolds(product->name)) {
      if (hold.at <= last.batch.through) return false;
    }
  }
  for (const auto& [feed, epoch] : plan.epochs) {
    if (ledger.feeds.Get(feed).epoch != epoch) return false;
  }
  return ledger.products.Get(last.product).generation == last.generation;
}

bool IsAnythingDue(Engine& engine, const std::vector<const ProductOptions*>& sharers, Sequence until) {
  const ProductOptions& product = *sharers.front();
  until = ReleasedToAll(engine, sharers, until);
  return !Backlog(engine, product, engine.ledger.products.Get(product.name), until, 1).empty();
}

}  // namespace weir::flow
