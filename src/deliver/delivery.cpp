#include "deliver/delivery.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/parallel.h"
#include "cluster/placement.h"
#include "cluster/worker_id.h"
#include "deliver/loading.h"
#include "deliver/plan.h"
#include "deliver/reach.h"
#include "deliver/sink_health.h"
#include "deliver/staged_files.h"
#include "deliver/unfit.h"
#include "time/schedule.h"

namespace weir::deliver {
namespace {

using control::Lane;

constexpr int kTakeoversInARow = 4;  // A rebalance can fence a writer once for each of the other workers.
constexpr Duration kLookAtOtherWorkers(50);
constexpr Duration kPatienceWithOtherWorkers = std::chrono::seconds(5);

// Stands in for the sink of a product that is only a gate.
class NoSink final : public Sink {
 public:
  Receipt Write(const OutgoingBatch& outgoing, FileSystem& /*files*/) override {
    return {outgoing.view.records};
  }
  bool HasWorkIn(const OutgoingBatch& /*outgoing*/) const override { return false; }
};

// One call of Deliver: rounds of plan, write and commit. A sink without transactions has just one lane.
class DeliveryLoop {
 public:
  DeliveryLoop(const Deps& deps, Output& output, const DeliveryOptions& options)
      : deps_(deps),
        output_(output),
        options_(options),
        sink_(output.sink ? *output.sink : no_sink_),
        checkpoints_(CheckpointsOf(deps.tables, output)),
        access_{deps.options, checkpoints_, output.name, deps.locks.Delivery(output.name)} {}

  Delivered Run() {
    until_ = std::min(options_.until, deps_.tables.batches.End().sequence);
    if (!output_.has_lanes || options_.wait_for_retry) return Attempt(!output_.has_lanes);
    const control::Product before = Position();
    Delivered delivered = Attempt(false);
    if (!delivered.failure && !AwaitOtherWorkers()) delivered = Attempt(true);
    const control::Product after = Position();
    delivered.records = 0;
    for (const std::string& feed : checkpoints_.feeds)
      delivered.records += std::max<int64_t>(after.On(feed).records - before.On(feed).records, 0);
    delivered.batches = std::max<int64_t>(delivered.batches, after.checkpoints == before.checkpoints ? 0 : 1);
    return delivered;
  }

 private:
  control::Product Position() const { return deps_.tables.products.Get(checkpoints_.cursors.front()); }

  bool Stopped() const { return options_.stop != nullptr && *options_.stop; }

  bool IsBackingOff() const {
    const Time now = deps_.clock.Now();
    if (output_.has_lanes) return IsStillWaiting(now, output_.retry_at, RetryPause(output_.failures));
    const control::Product position = Position();
    return !position.sink_error.empty() && IsStillWaiting(now, position.retry_at, kLongestRetry);
  }

  // After a transaction fails it starts again with a single batch, so that an ambiguous commit is settled and
  // all before a bad batch goes out. A second failure counts.
  Delivered Attempt(bool every_lane) {
    std::unique_lock alone(access_.claims, std::defer_lock);
    if (!output_.has_lanes) alone.lock();
    const std::scoped_lock writing(output_.writing);
    if (Stopped() || (options_.wait_for_retry && IsBackingOff())) return {};
    delivered_ = {};
    owned_.reset();
    limit_ = sink_.limits().first_batches;
    for (int takeovers = 0, round = 0; !delivered_.failure && (round == 0 || !Stopped()); ++round) {
      try {
        if (round == 0) PublishStaged(deps_.files, deps_.tables, output_.name);
        if (!ClaimAhead(every_lane)) break;
        if (Round()) continue;
        if (corrects_) Correct(deps_, *output_.product, sink_, options_.stop);
        break;
      } catch (const Error& error) {
        sink_.Abort();
        if (transactional_ && error.code() == ErrorCode::kBusy && ++takeovers < kTakeoversInARow) continue;
        if (!transactional_ || limit_ == 1) delivered_.failure = error;
        limit_ = 1;
      }
    }
    NoteHealth();
    return delivered_;
  }

  // False if this worker owns no lane.
  bool ClaimAhead(bool every_lane) {
    store::Database& database = deps_.tables.database;
    if (every_lane) {
      // So that the sink is there for its readers, and nothing is left open.
      if (options_.wait_for_retry && !output_.fallback && !database.shared()) sink_.Claim({Lane()}, access_);
      return true;
    }
    std::set<Lane>& owned = owned_.emplace();
    for (const std::string& feed : checkpoints_.feeds) {
      for (const auto& [partition, epoch] : deps_.ownership.Of(feed)) owned.insert({feed, partition});
    }
    // A batch from no partition, such as a resend, is in the embedded log.
    if (cluster::KeepsLog(deps_.files, deps_.options.state, deps_.tables)) owned.insert(Lane());
    sink_.KeepOnly(owned, access_);
    sink_.Claim(owned, access_);
    return !owned.empty();
  }

  // False if there was nothing to deliver.
  bool Round() {
    DeliveryPlan plan = PlanDelivery(deps_, output_, checkpoints_, owned_, until_, limit_);
    if (plan.outgoing_batches.empty()) return false;
    deps_.locks.RequireInForce();
    std::set<Lane> lanes;
    for (const OutgoingBatch& outgoing : plan.outgoing_batches)
      lanes.insert(checkpoints_.LaneOf(outgoing.batch));
    if (sink_.Claim(lanes, access_) || !IsStillDue(deps_.clock, deps_.options, deps_.tables, output_, plan))
      return true;

    const std::vector<Receipt> receipts = Write(plan.outgoing_batches);
    // Before the checkpoint moves, so that a crash repeats the news and does not lose it.
    for (size_t i = 0; i < receipts.size(); ++i) {
      if (receipts[i].unfit.records > 0)
        delivered_.set_aside.push_back(NoteUnfit(deps_, plan.outgoing_batches[i], receipts[i].unfit));
    }
    Progress progress = ProgressOf(checkpoints_, plan.outgoing_batches, receipts);
    if (transactional_) {
      sink_.Prepare(plan.outgoing_batches, progress, access_);
      if (!IsStillDue(deps_.clock, deps_.options, deps_.tables, output_, plan)) {
        sink_.Abort();
        return true;
      }
      sink_.Commit(progress);
    }
    if (!checkpoints_.Commit(progress, owned_.value_or(std::set<Lane>())))
      Fail(ErrorCode::kBusy, "another worker has taken over");
    for (const Receipt& receipt : receipts) delivered_.records += receipt.records - receipt.unfit.records;
    delivered_.batches += std::ssize(receipts);
    if (!transactional_) PublishStaged(deps_.files, deps_.tables, output_.name);

    const int64_t most = sink_.limits().batches;
    if (transactional_) {
      limit_ = std::min(2 * limit_, most);
    } else if (!receipts.empty()) {
      // A sink that stages nothing takes one batch for each commit, so more would be read in vain.
      limit_ = output_.sink && receipts.back().records > 0 && !receipts.back().staged ? 1 : most;
    }
    return true;
  }

  // Writes batches until one has to be committed by itself, or fails.
  std::vector<Receipt> Write(std::vector<OutgoingBatch>& outgoing_batches) {
    if (!transactional_ && deps_.tables.database.shared()) {
      const std::string worker = cluster::WorkerId(deps_.files, deps_.options.state);
      for (OutgoingBatch& outgoing : outgoing_batches) outgoing.writer = worker;
    }
    std::vector<Receipt> receipts;
    bool visible = false;  // Already, so a crash would repeat it.
    try {
      while (receipts.size() < outgoing_batches.size() && !visible) {
        const std::span<const OutgoingBatch> rest = std::span(outgoing_batches).subspan(receipts.size());
        if (!sink_.HasWorkIn(rest.front())) {
          receipts.push_back({rest.front().view.records});
          continue;
        }
        std::ranges::move(sink_.WriteFirst(rest, deps_.files), std::back_inserter(receipts));
        visible = !transactional_ && !receipts.back().staged;
      }
    } catch (const Error& error) {
      if (transactional_) throw;
      delivered_.failure = error;
    }
    SyncStaged(deps_.files, receipts);

    return receipts;
  }

  // False if they stand still with something left to deliver.
  bool AwaitOtherWorkers() {
    std::map<std::string, control::Checkpoint> seen;
    auto moved_at = std::chrono::steady_clock::now();
    while (IsAnythingDue(deps_.clock, deps_.options, deps_.tables, output_, checkpoints_, until_) &&
           !Stopped()) {
      const auto now = std::chrono::steady_clock::now();
      const auto checkpoints = Position().checkpoints;
      if (std::exchange(seen, checkpoints) != checkpoints) moved_at = now;
      if (now - moved_at > kPatienceWithOtherWorkers) return false;
      std::this_thread::sleep_for(kLookAtOtherWorkers);
    }
    return true;
  }

  // One worker's success does not end another's failure.
  void NoteHealth() {
    const std::optional<Error>& failure = delivered_.failure;
    output_.retry_at = failure ? deps_.clock.Now() + RetryPause(output_.failures) : Time();
    output_.failures = failure ? output_.failures + 1 : 0;
    control::Tables& tables = deps_.tables;
    if (!failure && tables.products.Get(output_.name).sink_error.empty()) return;
    control::Lanes& lanes = tables.lanes;
    bool others_fail = false;
    for (const auto& [lane, claim] : lanes.Of(output_.name)) {
      if (!claim.failing || failure) continue;
      const bool theirs =
          owned_ && !owned_->contains(lane) && (lane.feed.empty() || output_.product->Reads(lane.feed));
      others_fail |= theirs;
      if (!theirs) lanes.SetFailing(output_.name, lane, false);
    }
    if (others_fail) return;
    tables.database.Transaction([&] {
      for (const std::string& cursor : checkpoints_.cursors)
        NoteSinkHealth(deps_.clock, deps_.tables, cursor, tables.products.Get(cursor), failure);
      if (!failure || !owned_) return;
      for (const Lane& lane : *owned_) lanes.SetFailing(output_.name, lane, true);
    });
  }

  const Deps& deps_;
  Output& output_;
  const DeliveryOptions& options_;
  NoSink no_sink_;
  Sink& sink_;
  const bool transactional_ = sink_.traits().transactional;
  const bool corrects_ = !output_.fallback && sink_.traits().corrects;
  const Checkpoints checkpoints_;
  const LaneAccess access_;

  Sequence until_;
  OwnedLanes owned_;
  int64_t limit_ = 1;  // Of the next round's batches.
  Delivered delivered_;
};

}  // namespace

Delivered Deliver(const Deps& deps, const std::string& cursor, const DeliveryOptions& options) {
  Output& own = deps.outputs.Of(cursor);
  Output& output = own.fallback ? own : deps.outputs.Of(own.sharers.front()->name);
  if (output.product->inputs.empty() || (output.sink && output.sink->traits().pulled)) return {};
  // Under `serve` each output is visited, and one visit is enough for products that share a sink.
  if ((options.wait_for_retry && &output != &own) || !DeliversHere(deps, output)) return {};
  return DeliveryLoop(deps, output, options).Run();
}

Deliveries DeliverEach(const Deps& deps, const std::vector<std::string>& cursors, size_t threads) {
  Deliveries deliveries(cursors.size());
  ForEachInParallel(cursors.size(), threads,
                    [&](size_t i) { deliveries[i] = {cursors[i], Deliver(deps, cursors[i])}; });
  return deliveries;
}

}  // namespace weir::deliver
