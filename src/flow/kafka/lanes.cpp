#include "flow/kafka/lanes.h"

#include <algorithm>
#include <thread>

#include "flow/cluster/placement.h"
#include "flow/kafka/lane_plan.h"
#include "flow/kafka/lane_writer.h"
#include "flow/kafka/topic_options.h"
#include "flow/sharing.h"
#include "time/schedule.h"

namespace weir::flow {
namespace {

using control::Lane;

constexpr int64_t kParcelsPerTransaction = 256;
constexpr int kTakeoversInARow = 4;  // A rebalance can fence a writer once for each of the other workers.
constexpr Duration kLookAtOtherWorkers(50);
constexpr Duration kPatienceWithOtherWorkers = std::chrono::seconds(5);

// Runs `round` until it returns false. After a failure it starts again with a new producer and a single
// parcel, so that an ambiguous commit is settled and all before a bad parcel goes out. A second one counts.
std::optional<Error> RunLaneRounds(KafkaSink& sink, const std::atomic<bool>* stop,
                                   const std::function<bool(int64_t& limit)>& round) {
  int64_t limit = kParcelsPerTransaction;
  int takeovers = 0;
  while (stop == nullptr || !*stop) {
    try {
      if (!round(limit)) break;
    } catch (const Error& error) {
      sink.Close();
      if (error.code() == ErrorCode::kBusy && ++takeovers < kTakeoversInARow) continue;
      if (limit == 1) return error;
      limit = 1;
    }
  }
  return {};
}

void CountSent(const std::vector<Receipt>& receipts, Delivered& delivered, int64_t& limit) {
  for (const Receipt& receipt : receipts) delivered.records += receipt.records;
  delivered.batches += std::ssize(receipts);
  if (!receipts.empty()) limit = std::min(2 * limit, kParcelsPerTransaction);
}

// One call of DeliverToTopic.
class TopicDelivery {
 public:
  TopicDelivery(Engine& engine, const ProductOptions& product, const DeliveryOptions& options)
      : engine_(engine),
        options_(options),
        sharers_(Sharers(engine.options, product)),
        first_(*sharers_.front()),
        sink_(dynamic_cast<KafkaSink&>(*first_.sink)),
        side_by_side_(HasLanes(engine, product)) {}

  bool Leads(const ProductOptions& product) const { return &product == &first_; }

  Delivered Run() {
    until_ = std::min(options_.until, engine_.ledger.batches.End().sequence);
    PutLeaderFirst();
    if (!side_by_side_ || options_.wait_for_retry) return Attempt(!side_by_side_);

    const control::Product before = engine_.ledger.products.Get(sharers_.front()->name);
    Delivered delivered = Attempt(false);
    if (!delivered.failure && !AwaitOtherWorkers()) delivered = Attempt(true);
    const control::Product after = engine_.ledger.products.Get(sharers_.front()->name);
    delivered.records = 0;
    for (const auto& [feed, use] : first_.inputs)
      delivered.records += std::max<int64_t>(after.On(feed).records - before.On(feed).records, 0);
    delivered.batches = std::max<int64_t>(delivered.batches, after.checkpoints == before.checkpoints ? 0 : 1);
    return delivered;
  }

 private:
  // The leader's checkpoints say what the topic has: it has written there before, or else lacks the most.
  void PutLeaderFirst() {
    if (sharers_.size() == 1) return;
    std::map<const ProductOptions*, Sequence> rank;
    for (const ProductOptions* product : sharers_) {
      const control::Product position = engine_.ledger.products.Get(product->name);
      Sequence& place = rank[product] = control::kEndOfLog;
      for (const auto& [feed, use] : product->inputs) place = std::min(place, position.At(feed));
      for (const auto& [lane, claim] : control::Lanes(engine_.ledger.database).Of(product->name)) {
        if (claim.place == sink_.SharedPlace()) place = {-1};
      }
    }
    std::iter_swap(sharers_.begin(), std::min_element(sharers_.begin(), sharers_.end(),
                                                      [&](auto* a, auto* b) { return rank[a] < rank[b]; }));
  }

  // A batch from no partition, such as a resend, is in the embedded log.
  std::set<Lane> OwnedLanes() const {
    std::set<Lane> owned;
    for (const auto& [feed, use] : first_.inputs) {
      for (const auto& [partition, epoch] : engine_.intake.ownership.Of(feed))
        owned.insert({feed, partition});
    }
    if (KeepsLog(engine_.files, engine_.folder, engine_.ledger.database)) owned.insert(Lane());
    return owned;
  }

  Delivered Attempt(bool every_lane) {
    std::unique_lock delivery(engine_.DeliveryLock(first_.name), std::defer_lock);
    if (!side_by_side_) delivery.lock();
    const std::scoped_lock session(sink_.session.mutex);
    if (options_.wait_for_retry &&
        IsStillWaiting(engine_.clock.Now(), sink_.session.retry_at, RetryPause(sink_.session.failures)))
      return {};

    LaneWriter::Route route{.lock = first_.name, .by_partition = true};
    for (const ProductOptions* product : sharers_) route.products.push_back(product->name);
    for (const auto& [feed, use] : first_.inputs) route.feeds.push_back(feed);
    LaneWriter writer(engine_, sink_, std::move(route));
    Delivered delivered;
    std::optional<std::set<Lane>> owned;
    delivered.failure = RunLaneRounds(sink_, options_.stop, [&](int64_t& limit) {
      if (!every_lane) {
        writer.KeepOnly(owned.emplace(OwnedLanes()));
        if (owned->empty()) return false;
        writer.Claim(*owned);
      } else if (options_.wait_for_retry && !engine_.ledger.database.shared()) {
        writer.Claim({Lane()});  // So that the topic is there for its readers, and nothing is left open.
      }
      return Round(writer, owned, limit, delivered);
    });
    const bool cut_short = options_.stop != nullptr && *options_.stop;
    if (delivered.failure || !cut_short || sink_.is_open()) NoteHealth(owned, delivered.failure);
    return delivered;
  }

  bool Round(LaneWriter& writer, const std::optional<std::set<Lane>>& owned, int64_t& limit,
             Delivered& delivered) {
    const LanePlan plan = PlanLanes(engine_, sharers_, owned, until_, limit);
    if (plan.parcels.empty()) return false;
    std::set<Lane> needed;
    for (const Parcel& parcel : plan.parcels) needed.insert(writer.LaneOf(parcel.batch));
    const auto still_due = [&] { return IsStillDue(engine_, sharers_, plan); };
    // Asked before as well: a reader that is not read-committed sees what was aborted.
    if (writer.Claim(needed) || !still_due()) return true;
    CountSent(writer.Send(plan.parcels, still_due, owned.value_or(std::set<Lane>())), delivered, limit);
    return true;
  }

  // False if they stand still with something left to deliver.
  bool AwaitOtherWorkers() {
    std::map<std::string, control::Checkpoint> seen;
    auto moved_at = std::chrono::steady_clock::now();
    while (IsAnythingDue(engine_, sharers_, until_) && (options_.stop == nullptr || !*options_.stop)) {
      const auto now = std::chrono::steady_clock::now();
      auto checkpoints = engine_.ledger.products.Get(sharers_.front()->name).checkpoints;
      if (std::exchange(seen, checkpoints) != checkpoints) moved_at = now;
      if (now - moved_at > kPatienceWithOtherWorkers) return false;
      std::this_thread::sleep_for(kLookAtOtherWorkers);
    }
    return true;
  }

  // One worker's success does not end another's failure.
  void NoteHealth(const std::optional<std::set<Lane>>& owned, const std::optional<Error>& failure) {
    control::Ledger& ledger = engine_.ledger;
    control::Lanes lanes(ledger.database);
    bool others_fail = false;
    if (failure || !ledger.products.Get(first_.name).sink_error.empty()) {
      for (const auto& [lane, claim] : lanes.Of(first_.name)) {
        if (!claim.failing || failure) continue;
        const bool theirs = owned && !owned->contains(lane) && (lane.feed.empty() || first_.Reads(lane.feed));
        others_fail |= theirs;
        if (!theirs) lanes.SetFailing(first_.name, lane, false);
      }
      if (!others_fail) {
        ledger.database.Transaction([&] {
          for (const ProductOptions* product : sharers_)
            NoteSinkHealth(engine_, product->name, ledger.products.Get(product->name), failure);
          if (!failure || !owned) return;
          for (const Lane& lane : *owned) lanes.SetFailing(first_.name, lane, true);
        });
      }
    }
    KafkaSink::Session& session = sink_.session;
    session.retry_at = failure ? engine_.clock.Now() + RetryPause(session.failures) : Time();
    session.failures = failure ? session.failures + 1 : 0;
  }

  Engine& engine_;
  const DeliveryOptions& options_;
  std::vector<const ProductOptions*> sharers_;
  const ProductOptions& first_;  // In the configuration. Its sink and its lock serve them all.
  KafkaSink& sink_;
  bool side_by_side_;
  Sequence until_;
};

}  // namespace

bool HasLanes(Engine& engine, const ProductOptions& product) {
  const auto from_kafka = [&](const auto& input) {
    return IsLoggedInKafka(engine.options.Feed(input.first));
  };
  return engine.ledger.database.shared() && dynamic_cast<const KafkaSink*>(product.sink.get()) != nullptr &&
         std::all_of(product.inputs.begin(), product.inputs.end(), from_kafka);
}

Delivered DeliverToTopic(Engine& engine, const ProductOptions& product, const DeliveryOptions& options) {
  TopicDelivery delivery(engine, product, options);
  // Under `serve` each product has a thread, and one is enough for those that share a topic.
  return options.wait_for_retry && !delivery.Leads(product) ? Delivered() : delivery.Run();
}

Delivered SendInOrder(Engine& engine, const std::string& name, KafkaSink& sink,
                      const std::function<std::vector<Parcel>(int64_t limit)>& next,
                      const std::atomic<bool>* stop) {
  const std::scoped_lock delivery(engine.DeliveryLock(name));
  const std::scoped_lock session(sink.session.mutex);
  Delivered delivered;
  delivered.failure = RunLaneRounds(sink, stop, [&](int64_t& limit) {
    std::vector<Parcel> parcels = next(std::min(limit, kParcelsPerLane));
    if (parcels.empty()) return false;
    parcels.resize(std::min<size_t>(parcels.size(), std::min(limit, kParcelsPerLane)));
    LaneWriter::Route route{.products = {name}, .lock = name};
    for (const Parcel& parcel : parcels) {
      if (std::find(route.feeds.begin(), route.feeds.end(), parcel.batch.feed) == route.feeds.end())
        route.feeds.push_back(parcel.batch.feed);
    }
    LaneWriter writer(engine, sink, std::move(route));
    if (!writer.Claim({Lane()})) CountSent(writer.Send(parcels, [] { return true; }, {}), delivered, limit);
    return true;
  });
  return delivered;
}

}  // namespace weir::flow
