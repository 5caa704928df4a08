#include "deliver/plan.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "deliver/backlog.h"
#include "deliver/fallback.h"
#include "deliver/loading.h"
#include "view/kept_fields.h"
#include "view/product_chains.h"

namespace weir::deliver {
namespace {

using control::Batch;
using control::Lane;

Sequence ReleasedToAll(const Clock& clock, const config::Options& options, control::Tables& tables,
                       const Output& output) {
  Sequence released = control::kEndOfLog;
  for (const config::ProductOptions* product : output.sharers)
    released = std::min(released, ReleasedThrough(clock, options, tables, *product));
  return released;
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
std::vector<Batch> OwnedBacklog(control::Tables& tables, const config::ProductOptions& product,
                                const control::Product& position, const std::set<Lane>& owned, Sequence until,
                                int64_t limit) {
  const auto is_partitioned = [](const Batch& batch) { return batch.offsets.has_value(); };
  for (control::Product from = SeenFrom(position, owned);;) {
    std::vector<Batch> batches = Backlog(tables, product, from, until, limit);
    if (batches.empty()) return batches;
    const Sequence last = batches.back().through;
    const auto barrier = std::find_if_not(batches.begin(), batches.end(), is_partitioned);
    const bool barred = barrier != batches.end();
    batches.erase(barrier, batches.end());
    std::erase_if(
        batches, [&](const Batch& batch) { return !owned.contains({batch.feed, batch.offsets->partition}); });
    if (!batches.empty() || (barred && !owned.contains(Lane()))) return batches;
    if (barred) {
      batches = Backlog(tables, product, position, until, limit);
      batches.erase(std::find_if(batches.begin(), batches.end(), is_partitioned), batches.end());
      return batches;
    }
    for (auto& [feed, checkpoint] : from.checkpoints)
      checkpoint.sequence = std::max(checkpoint.sequence, last);
  }
}

view::Part NextPart(const std::vector<control::SplitBatch>& splits, const Batch& batch) {
  const auto split = std::ranges::find(splits, batch.from, &control::SplitBatch::batch);
  if (split == splits.end()) return {};
  return split->head_delivered ? view::Part::Held(*split) : view::Part::Head(*split);
}

void KeepWhatFits(std::vector<Batch>& batches, const Checkpoints& checkpoints, const CommitLimits& limits,
                  int64_t limit) {
  std::map<Lane, int64_t> counts;
  int64_t bytes = 0;
  int64_t kept = 0;
  for (const Batch& batch : batches) {
    bytes += batch.bytes;
    const bool heavy = bytes > limits.bytes && kept >= limits.batches_of_any_size;
    if (++counts[checkpoints.LaneOf(batch)] > limits.batches_per_lane || heavy || kept == limit) break;
    ++kept;
  }
  batches.resize(kept);
}

}  // namespace

Checkpoints CheckpointsOf(control::Tables& tables, const Output& output) {
  Checkpoints checkpoints{.tables = tables, .cursors = {output.name}};
  for (const auto& [feed, use] : output.product->inputs) checkpoints.feeds.push_back(feed);
  checkpoints.by_partition = !output.fallback && output.sink && output.sink->traits().transactional;
  if (output.sharers.size() == 1) return checkpoints;

  std::vector<std::string>& cursors = checkpoints.cursors = {};
  std::map<std::string, Sequence> rank;
  for (const config::ProductOptions* product : output.sharers) {
    const control::Product position = tables.products.Get(cursors.emplace_back(product->name));
    Sequence& place = rank[product->name] = control::kEndOfLog;
    for (const std::string& feed : checkpoints.feeds) place = std::min(place, position.At(feed));
    for (const auto& [lane, claim] : tables.lanes.Of(product->name)) {
      if (claim.place == output.sink->traits().shared_place) place = {-1};
    }
  }
  std::iter_swap(cursors.begin(),
                 std::ranges::min_element(cursors, {}, [&](const std::string& name) { return rank[name]; }));
  return checkpoints;
}

DeliveryPlan PlanDelivery(const Deps& deps, const Output& output, const Checkpoints& checkpoints,
                          const OwnedLanes& owned, Sequence until, int64_t limit) {
  const CommitLimits limits = output.sink ? output.sink->limits() : CommitLimits();
  if (output.fallback) {
    // It has one lane, and its views are kept until they are written.
    limit = std::min({limit, limits.first_batches, limits.batches_per_lane});
    DeliveryPlan plan{NextDegraded(deps, *output.product, *output.fallback, until, limit)};
    if (std::ssize(plan.outgoing_batches) > limit) plan.outgoing_batches.resize(limit);
    return plan;
  }
  const config::ProductOptions& product = deps.options.Product(checkpoints.cursors.front());
  const control::Product position = deps.tables.products.Get(product.name);
  if (Backlog(deps.tables, product, owned ? SeenFrom(position, *owned) : position, until, 1).empty())
    return {};

  DeliveryPlan plan;
  for (const std::string& feed : checkpoints.feeds) plan.epochs[feed] = deps.tables.feeds.Get(feed).epoch;
  until = std::min(until, ReleasedToAll(deps.clock, deps.options, deps.tables, output));
  std::vector<Batch> batches = owned ? OwnedBacklog(deps.tables, product, position, *owned, until, limit)
                                     : Backlog(deps.tables, product, position, until, limit);
  KeepWhatFits(batches, checkpoints, limits, limit);
  if (batches.empty()) return plan;

  Sequence promised;
  for (const std::string& cursor : checkpoints.cursors)
    promised = std::max(promised, deps.tables.evidence.LastPromisedTo(cursor));
  view::ProductChains chains(deps, product);
  view::ReadingNotes notes(deps.tables);
  const std::vector<control::SplitBatch> splits = deps.tables.splits.From(product.name, batches.front().from);
  std::map<std::string, DueForms> forms;
  for (const std::string& feed : product.loads) forms.try_emplace(feed, deps, feed);
  for (const Batch& batch : batches) {
    OutgoingBatch outgoing{.product = product.name,
                           .generation = position.generation,
                           .batch = batch,
                           .part = NextPart(splits, batch),
                           .verify = batch.through <= promised,
                           .fields = product.inputs.at(batch.feed).fields,
                           .may_be_there = MayBeThere(deps.tables, batch)};
    if (product.Loads(batch.feed)) outgoing.form = forms.at(batch.feed).Of(batch);
    try {
      const view::Chain chain = chains.For(batch);
      outgoing.view = deps.views.Get(batch, chain, notes, outgoing.part);
      view::RequireAsInspected(batch, outgoing.view);
      if (outgoing.part.whole()) view::RequireFieldsKept(deps.views, product, batch, chain, outgoing.view);
      // What is compared with the approved digest is measured, not copied.
      if (outgoing.verify && !(output.sink && output.sink->ChecksDigest(outgoing)))
        outgoing.view.sha256 = outgoing.view.MeasureSha256();
    } catch (const Error&) {
      if (plan.outgoing_batches.empty()) throw;
      break;  // Those before it can go.
    }
    if (plan.outgoing_batches.emplace_back(std::move(outgoing)).part.head()) break;
  }
  return plan;
}

bool IsStillDue(const Clock& clock, const config::Options& options, control::Tables& tables,
                const Output& output, const DeliveryPlan& plan) {
  if (output.fallback) return true;
  // Holds go before epochs: an approval that lifts one raises the epoch.
  const Sequence released = ReleasedToAll(clock, options, tables, output);
  if (std::ranges::any_of(plan.outgoing_batches,
                          [&](const OutgoingBatch& outgoing) { return outgoing.batch.through > released; }))
    return false;
  for (const auto& [feed, epoch] : plan.epochs) {
    if (tables.feeds.Get(feed).epoch != epoch) return false;
  }
  return tables.products.Get(plan.outgoing_batches.back().product).generation ==
         plan.outgoing_batches.back().generation;
}

bool IsAnythingDue(const Clock& clock, const config::Options& options, control::Tables& tables,
                   const Output& output, const Checkpoints& checkpoints, Sequence until) {
  const control::Product position = tables.products.Get(checkpoints.cursors.front());
  return !Backlog(tables, *output.product, position,
                  std::min(until, ReleasedToAll(clock, options, tables, output)), 1)
              .empty();
}

std::vector<OutgoingBatch> NextBatches(const Deps& deps, const config::ProductOptions& product, int64_t limit,
                                       Sequence until) {
  deps.locks.RequireInForce();
  // The inputs are asked one by one, so what lands meanwhile could leave a gap in the order.
  until = std::min(until, deps.tables.batches.End().sequence);
  const Output& output = deps.outputs.Of(product.name);
  while (true) {
    DeliveryPlan plan = PlanDelivery(deps, output, CheckpointsOf(deps.tables, output), {}, until, limit);
    if (plan.outgoing_batches.empty() || IsStillDue(deps.clock, deps.options, deps.tables, output, plan))
      return std::move(plan.outgoing_batches);
  }
}

Progress ProgressOf(const Checkpoints& checkpoints, const std::vector<OutgoingBatch>& outgoing_batches,
                    const std::vector<Receipt>& receipts) {
  Progress progress;
  for (size_t i = 0; i < receipts.size(); ++i) {
    const Batch& batch = outgoing_batches[i].batch;
    LaneProgress& lane = progress[checkpoints.LaneOf(batch)];
    lane.generation = outgoing_batches[i].generation;
    lane.batches.push_back({batch.feed, batch.sequence, batch.through, receipts[i].records,
                            outgoing_batches[i].view.sha256,
                            outgoing_batches[i].part.head() ? batch.from : Sequence(), receipts[i].staged});
  }
  return progress;
}

}  // namespace weir::deliver
