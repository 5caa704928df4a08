#include "flow/kafka/topic_reader.h"

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "flow/cluster/roster.h"
#include "flow/inspection.h"
#include "flow/kafka/cutter.h"
#include "flow/kafka/pace.h"
#include "flow/kafka/topic_health.h"
#include "profile/profiler.h"

namespace weir::flow {
namespace {

constexpr Duration kTopicLookInterval(5000);
constexpr Duration kTopicRetry(1000);
constexpr Duration kTopicPollSlice(100);
constexpr Duration kLongestHoldBackWait(5000);
// A fenced worker has probably lost the partition, and hears of that with its next heartbeats.
constexpr Duration kFencedPause(3000);

// Gives a cursor to each partition that has none. Only a feed's first run can start at the end.
std::vector<control::Partition> RegisterPartitions(Engine& engine, const FeedOptions& feed,
                                                   net::KafkaAdmin& admin) {
  const TopicOptions& topic = *feed.topic;
  control::Partitions& partitions = engine.ledger.partitions;
  std::vector<control::Partition> known = partitions.Of(feed.name);
  const int32_t count = admin.Partitions(topic.topic);
  std::vector<control::Partition> added;
  for (auto number = static_cast<int32_t>(known.size()); number < count; ++number) {
    const net::KafkaExtent extent = admin.Extent(topic.topic, number);
    // All that a later partition has had is owed, so if its start is deleted, that is a gap.
    const int64_t start = !known.empty() ? 0 : (topic.start_now ? extent.stable : extent.low);
    added.push_back({.number = number, .topic = topic.topic, .next = start});
  }
  if (added.empty()) return known;
  const std::scoped_lock lock(engine.mutex);
  engine.ledger.database.Transaction([&] {
    if (partitions.Of(feed.name).size() != known.size()) return;
    for (control::Partition& partition : added) {
      partition.since = engine.ledger.batches.End().sequence;
      partitions.Add(feed.name, partition);
    }
    if (known.empty()) return;
    engine.Record({.feed = feed.name,
                   .type = "partitions_added",
                   .message = fmt::format(
                       "{} has grown from {} to {} partitions; the new ones are read from their start",
                       topic.topic, known.size(), count)});
  });
  return partitions.Of(feed.name);
}

// Does what needs no baseline, so that other workers need not wait for it.
ReadyProfiles PrepareCuts(Engine& engine, const FeedOptions& feed, std::vector<Cut>& cuts) {
  control::Batch batch{
      .feed = feed.name, .stream = true, .from = {engine.ledger.batches.End().sequence.value + 1}};
  const Chain chain = engine.views.ChainFor(batch);
  // A program's output is stored under the batch's sequence, which it has yet to get.
  bool profiles = feed.detect.tolerate <= 0 && std::all_of(chain.begin(), chain.end(), [](const auto& one) {
                    return one.programs().empty();
                  });
  ReadyProfiles ready;
  for (Cut& cut : cuts) {
    if (cut.offsets.messages == 0) continue;
    batch.sha256 = cut.sha256 = Sha256Hex(*cut.run);
    batch.offsets = cut.offsets;
    batch.name = NameOfStretch(feed, cut.offsets);
    engine.originals.Remember(batch, cut.run);
    if (!profiles) continue;
    try {
      const View view = engine.views.Get(batch, chain);
      ready[view.sha256] = std::make_shared<profile::Profile>(profile::ProfileRecords(*view.Read()));
    } catch (const Error&) {
      profiles = false;  // Inspection meets the same trouble, and reports it.
    }
  }
  return ready;
}

class TopicReader {
 public:
  using Steady = Cutter::Steady;

  TopicReader(Engine& engine, const FeedOptions& feed, bool in_group)
      : engine_(engine),
        feed_(feed),
        topic_(*feed.topic),
        in_group_(in_group),
        health_(engine, feed),
        probe_(topic_, /*sparing=*/true),
        consumer_(topic_.connection, topic_.topic, in_group ? topic_.group : "", topic_.session),
        cutter_(engine.ledger.feeds.Get(feed.name).summary["batches"].IntOr(0)) {}

  ~TopicReader() { engine_.intake.ownership.Set(feed_.name, {}); }

  void Follow(const std::function<bool()>& stop, const std::function<void()>& inspected) {
    std::optional<Steady::time_point> failing_since;
    while (!stop()) {
      const Steady::time_point began = Steady::now();
      try {
        const bool looks = began >= next_look_;
        if (looks) Look();
        Poll();
        if (cutter_.Patience(topic_.linger) == Duration(0) && Land()) {
          inspected();
          pace_.AwaitDelivery();
        }
        // What keeps a partition from being read shows some time after it is claimed.
        if (failing_since && began - last_failure_ < kTopicLookInterval + kTopicRetry) continue;
        failing_since.reset();
        if (looks) health_.Works();
      } catch (const Error& error) {
        ReleaseAll();
        // A worker without the control state leaves the group here, so that others take its partitions.
        {
          const std::scoped_lock reachable(engine_.mutex);
        }
        failing_since = failing_since.value_or(began);
        last_failure_ = Steady::now();
        if (error.code() != ErrorCode::kUnavailable ||
            last_failure_ - *failing_since >= topic_.connection.timeout)
          health_.Failed(error.what());
        next_look_ = last_failure_ + kTopicRetry;
        std::this_thread::sleep_for(kTopicPollSlice);
      }
    }
  }

  void CatchUp() {
    try {
      Look();
      control::PartitionOffsets ends;
      for (const auto& [number, epoch] : cutter_.Epochs())
        ends[number] = probe_.admin().Extent(topic_.topic, number).stable;
      const auto behind = [&](const auto& owned) {
        return cutter_.Position(owned.first) < ends[owned.first];
      };
      for (Steady::time_point heard = Steady::now(); std::ranges::any_of(cutter_.Epochs(), behind);) {
        if (Poll()) heard = Steady::now();
        if (Steady::now() - heard > topic_.connection.timeout)
          Fail(ErrorCode::kUnavailable, "Kafka at {} sends nothing of {}", topic_.connection.brokers,
               topic_.topic);
        if (cutter_.Patience(std::chrono::hours(1)) != Duration(0)) continue;
        Land();
        heard = Steady::now();
      }
      Land();
      assigned_.clear();
      Examine(RegisterPartitions(engine_, feed_, probe_.admin()));
      health_.Works();
    } catch (const Error& error) {
      health_.Failed(error.what());
    }
  }

 private:
  // Takes up the partitions that are this worker's and can be read on, and reports on the rest.
  void Look() {
    const std::vector<control::Partition> known = RegisterPartitions(engine_, feed_, probe_.admin());
    const int32_t count = probe_.admin().Partitions(topic_.topic);
    std::vector<control::Partition> mine;
    std::vector<control::Partition> others;
    for (const control::Partition& partition : known) {
      if (!in_group_) assigned_.insert(partition.number);
      // No worker is given a partition that has vanished.
      (assigned_.contains(partition.number) || partition.number >= count ? mine : others)
          .push_back(partition);
    }
    for (const control::Partition& partition : mine) {
      if (partition.number < count)
        health_.WatchTransactions(probe_.admin(), partition.number, unverified_.contains(partition.number));
    }
    Examine(mine);
    if (in_group_) health_.WatchOthers(probe_.admin(), others);
    next_look_ = Steady::now() + kTopicLookInterval;
  }

  void Examine(std::vector<control::Partition> partitions) {
    const Ownership::Epochs owned = cutter_.Epochs();
    for (const control::Partition& partition : partitions) {
      const auto epoch = owned.find(partition.number);
      if (epoch != owned.end() && epoch->second != partition.epoch) Fenced(partition.number);
    }
    // One that is being read and has had nothing new cannot have gone wrong unnoticed.
    std::erase_if(partitions, [&](const control::Partition& one) {
      return (owned.contains(one.number) && !unverified_.contains(one.number)) ||
             Steady::now() < fenced_until_[one.number];
    });
    std::map<int32_t, Discontinuity> faults = FindDiscontinuities(probe_, topic_, partitions);
    // A reader that is under way may have fetched what has been deleted since. If not, it will hear.
    std::erase_if(faults,
                  [&](const auto& fault) { return owned.contains(fault.first) && !fault.second.replaced; });
    health_.NoteContinuity(partitions, faults);
    for (const control::Partition& partition : partitions) {
      const int32_t number = partition.number;
      if (faults.contains(number)) {
        Release(number);
      } else if (owned.contains(number)) {
        engine_.ledger.partitions.SetWitness(feed_.name, number, witnesses_[number] = unverified_.at(number));
        unverified_.erase(number);
      } else if (assigned_.contains(number)) {
        Claim(number);
      }
    }
  }

  void Claim(int32_t number) {
    const control::Partition claimed = engine_.ledger.partitions.Claim(feed_.name, number, ThisHost());
    consumer_.Start(number, claimed.next);
    cutter_.Open(claimed);
    witnesses_[number] = claimed.witness;
    engine_.intake.ownership.Set(feed_.name, cutter_.Epochs());
  }

  void Release(int32_t number) {
    consumer_.Stop(number);
    cutter_.Close(number);
    unverified_.erase(number);
    engine_.intake.ownership.Set(feed_.name, cutter_.Epochs());
  }

  void ReleaseAll() {
    for (const auto& [number, epoch] : cutter_.Epochs()) Release(number);
  }

  void Fenced(int32_t number) {
    Release(number);
    fenced_until_[number] = Steady::now() + kFencedPause;
  }

  bool Poll() {
    const Duration wait =
        std::min(cutter_.Patience(topic_.linger).value_or(kTopicPollSlice), kTopicPollSlice);
    constexpr size_t kEventsPerPoll = 256;  // So few that large messages cannot fill the memory.
    return consumer_.Poll(listener_, wait, kEventsPerPoll) != 0;
  }

  // Landing and judging share one hold of the lock, so that no other worker fetches these batches to judge
  // them.
  bool Land() {
    std::vector<Cut> cuts = cutter_.Take();
    if (cuts.empty()) return false;
    // The stored witness stays one that is known to be of the same topic as all before it.
    for (Cut& cut : cuts) {
      if (cut.offsets.messages == 0) continue;
      control::Witness& trusted = witnesses_[cut.offsets.partition];
      if (trusted.offset < 0) trusted = cut.witness;
      unverified_[cut.offsets.partition] = std::exchange(cut.witness, trusted);
    }
    ReadyProfiles ready = PrepareCuts(engine_, feed_, cuts);
    {
      const std::scoped_lock lock(engine_.mutex);
      engine_.intake.LandCuts(feed_.name, cuts);
      InspectFeed(engine_, feed_.name, &ready);
    }
    control::PartitionOffsets landed;
    for (const Cut& cut : cuts) {
      if (cut.batch && topic_.is_log) pace_.Landed(*cut.batch);
      if (cut.fenced) Fenced(cut.offsets.partition);
      if (!cut.fenced) landed[cut.offsets.partition] = cut.offsets.end;
    }
    consumer_.Publish(landed);
    return true;
  }

  Engine& engine_;
  const FeedOptions& feed_;
  const TopicOptions& topic_;
  const bool in_group_;
  TopicHealth health_;
  TopicFetcher probe_;
  net::KafkaConsumer consumer_;
  Cutter cutter_;
  Pace pace_{engine_, feed_.name};

  std::set<int32_t> assigned_;
  std::map<int32_t, control::Witness> witnesses_;
  std::map<int32_t, control::Witness>
      unverified_;  // The latest of each partition that has moved since a look.
  std::map<int32_t, Steady::time_point> fenced_until_;
  Steady::time_point next_look_;
  Steady::time_point last_failure_;

  const net::KafkaConsumer::Listener listener_{
      .message = [this](const net::KafkaMessage& message) { cutter_.Add(message); },
      .caught_up = [this](int32_t number, int64_t offset) { cutter_.CaughtUp(number, offset); },
      .out_of_range =
          [this](int32_t number, int64_t /*offset*/) {
            Release(number);
            next_look_ = std::min(next_look_, Steady::now() + kTopicRetry);
          },
      .assigned =
          [this](const std::vector<int32_t>& numbers) {
            assigned_.insert(numbers.begin(), numbers.end());
            for (const int32_t number : numbers) fenced_until_.erase(number);
            health_.Forget();
            next_look_ = {};
          },
      .revoked =
          [this](const std::vector<int32_t>& numbers) {
            for (const int32_t number : numbers) {
              assigned_.erase(number);
              Release(number);
            }
          }};
};

}  // namespace

void FollowTopic(Engine& engine, const FeedOptions& feed, const std::function<bool()>& stop,
                 const std::function<void()>& inspected) {
  {
    const std::scoped_lock reachable(engine.mutex);
  }  // Joining the group only to leave it would disturb the others.
  TopicReader(engine, feed, engine.ledger.database.shared()).Follow(stop, inspected);
}

void CatchUpWithTopic(Engine& engine, const FeedOptions& feed) {
  if (std::ranges::any_of(ListWorkers(engine.ledger.database), &Worker::alive)) {
    AwaitTopic(engine, feed, feed.topic->connection.timeout + feed.topic->linger);
    return;
  }
  TopicReader(engine, feed, /*in_group=*/false).CatchUp();
  // Otherwise the last records would wait for the next run.
  const std::vector<control::Batch> last = engine.ledger.batches.Latest(feed.name, 1);
  if (last.empty() || feed.hold_back.records == 0) return;
  const Duration left = last.front().arrived + feed.hold_back.time - engine.clock.Now();
  if (left <= kLongestHoldBackWait) std::this_thread::sleep_for(left);
}

bool AwaitTopic(Engine& engine, const FeedOptions& feed, Duration patience) {
  control::PartitionOffsets ends;
  try {
    net::KafkaAdmin admin(feed.topic->connection);
    for (int32_t number = admin.Partitions(feed.topic->topic); number-- > 0;)
      ends[number] = admin.Extent(feed.topic->topic, number).stable;
  } catch (const Error&) {
    return false;  // Whoever reads the topic reports that.
  }
  control::PartitionOffsets last;
  for (auto moved = Cutter::Steady::now();;) {
    control::PartitionOffsets behind = ends;
    for (const control::Partition& partition : engine.ledger.partitions.Of(feed.name)) {
      behind[partition.number] -= partition.next;
      if (behind[partition.number] <= 0) behind.erase(partition.number);
    }
    if (behind.empty()) return true;
    if (std::exchange(last, behind) != behind) moved = Cutter::Steady::now();
    if (Cutter::Steady::now() - moved >= patience) return false;
    std::this_thread::sleep_for(kTopicPollSlice / 2);
  }
}

}  // namespace weir::flow
