#include "sources/kafka/reader.h"

#include <algorithm>
#include <set>
#include <span>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "inspect/inspection.h"
#include "sources/kafka/batcher.h"
#include "sources/kafka/health.h"
#include "sources/kafka/pace.h"

namespace weir::sources {
namespace {

constexpr Duration kTopicLookInterval(5000);
constexpr Duration kTopicRetry(1000);
constexpr Duration kTopicPollSlice(100);
constexpr Duration kLongestHoldBackWait(5000);
// A fenced worker has probably lost the partition, and hears of that with its next heartbeats.
constexpr Duration kFencedPause(3000);

// Gives a cursor to each partition that has none. Only a feed's first run can start at the end.
std::vector<control::Partition> RegisterPartitions(control::Tables& tables, cluster::Locks& locks,
                                                   const config::FeedOptions& feed, net::KafkaAdmin& admin) {
  const config::TopicOptions& topic = *feed.topic;
  control::Partitions& partitions = tables.partitions;
  std::vector<control::Partition> known = partitions.Of(feed.name);
  const int32_t count = admin.Partitions(topic.topic);
  std::vector<control::Partition> added;
  for (auto number = static_cast<int32_t>(known.size()); number < count; ++number) {
    const net::KafkaExtent extent = admin.Extent(topic.topic, number);
    // All that a later partition has had is promised, so if its start is deleted, that is a gap.
    const int64_t start = !known.empty() ? 0 : (topic.start_now ? extent.stable : extent.low);
    added.push_back({.number = number, .topic = topic.topic, .next = start});
  }
  if (added.empty()) return known;
  locks.Decide([&] {
    if (partitions.Of(feed.name).size() != known.size()) return;
    for (control::Partition& partition : added) {
      partition.since = tables.batches.End().sequence;
      partitions.Add(feed.name, partition);
    }
    if (known.empty()) return;
    tables.Record({.feed = feed.name,
                   .type = control::EventType::kPartitionsAdded,
                   .message = fmt::format(
                       "{} has grown from {} to {} partitions; the new ones are read from their start",
                       topic.topic, known.size(), count)});
  });
  return partitions.Of(feed.name);
}

// The batch that a piece will be, as far as reading it goes.
control::Batch BatchToCome(const config::FeedOptions& feed, const ingest::TopicBatch& piece, Sequence place) {
  return {.feed = feed.name,
          .name = config::NameOfStretch(feed, piece.offsets),
          .sha256 = piece.sha256,
          .stream = true,
          .offsets = piece.offsets,
          .from = place};
}

class TopicReader {
 public:
  using Steady = Batcher::Steady;

  TopicReader(const Deps& deps, const config::FeedOptions& feed, bool in_group)
      : deps_(deps),
        feed_(feed),
        topic_(*feed.topic),
        in_group_(in_group),
        health_(deps, feed),
        probe_(topic_, /*sparing=*/true),
        consumer_(topic_.connection, topic_.topic, in_group ? topic_.group : "", topic_.session),
        batcher_(deps.tables.feeds.Get(feed.name).summary["batches"].IntOr(0)) {}

  ~TopicReader() { deps_.ownership.Set(feed_.name, {}); }

  void Follow(const std::function<bool()>& stop, const std::function<void()>& inspected) {
    std::optional<Steady::time_point> failing_since;
    while (!stop()) {
      const Steady::time_point began = Steady::now();
      try {
        const bool looks = began >= next_look_;
        if (looks) Look();
        Poll();
        if (batcher_.Patience(topic_.linger) == Duration(0) && Land()) {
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
        deps_.locks.RequireInForce();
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
      for (const auto& [number, epoch] : batcher_.Epochs())
        ends[number] = probe_.admin().Extent(topic_.topic, number).stable;
      const auto behind = [&](const auto& owned) {
        return batcher_.Position(owned.first) < ends[owned.first];
      };
      for (Steady::time_point heard = Steady::now(); std::ranges::any_of(batcher_.Epochs(), behind);) {
        if (Poll()) heard = Steady::now();
        if (Steady::now() - heard > topic_.connection.timeout)
          Fail(ErrorCode::kUnavailable, "Kafka at {} sends nothing of {}", topic_.connection.brokers,
               topic_.topic);
        if (batcher_.Patience(std::chrono::hours(1)) != Duration(0)) continue;
        Land();
        heard = Steady::now();
      }
      Land();
      assigned_.clear();
      Examine(RegisterPartitions(deps_.tables, deps_.locks, feed_, probe_.admin()));
      health_.Works();
    } catch (const Error& error) {
      health_.Failed(error.what());
    }
  }

 private:
  // Takes up the partitions that are this worker's and can be read on, and reports on the rest.
  void Look() {
    const std::vector<control::Partition> known =
        RegisterPartitions(deps_.tables, deps_.locks, feed_, probe_.admin());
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
        health_.CheckTransactions(probe_.admin(), partition.number, unverified_.contains(partition.number));
    }
    Examine(mine);
    if (in_group_) health_.CheckOthers(probe_.admin(), others);
    next_look_ = Steady::now() + kTopicLookInterval;
  }

  void Examine(std::vector<control::Partition> partitions) {
    const cluster::Ownership::Epochs owned = batcher_.Epochs();
    for (const control::Partition& partition : partitions) {
      const auto epoch = owned.find(partition.number);
      if (epoch != owned.end() && epoch->second != partition.epoch) Fenced(partition.number);
    }
    // One that is being read and has had nothing new cannot have gone wrong unnoticed.
    std::erase_if(partitions, [&](const control::Partition& one) {
      return (owned.contains(one.number) && !unverified_.contains(one.number)) ||
             Steady::now() < fenced_until_[one.number];
    });
    std::map<int32_t, log::Discontinuity> faults = log::FindDiscontinuities(probe_, topic_, partitions);
    // A reader that is under way may have fetched what has been deleted since. If not, it will hear.
    std::erase_if(faults,
                  [&](const auto& fault) { return owned.contains(fault.first) && !fault.second.replaced; });
    health_.NoteContinuity(partitions, faults);
    for (const control::Partition& partition : partitions) {
      const int32_t number = partition.number;
      if (faults.contains(number)) {
        Release(number);
      } else if (owned.contains(number)) {
        deps_.tables.partitions.SetFingerprint(feed_.name, number,
                                               fingerprints_[number] = unverified_.at(number));
        unverified_.erase(number);
      } else if (assigned_.contains(number)) {
        Claim(number);
      }
    }
  }

  void Claim(int32_t number) {
    const control::Partition claimed = deps_.tables.partitions.Claim(feed_.name, number, config::ThisHost());
    consumer_.Start(number, claimed.next);
    batcher_.Open(claimed);
    fingerprints_[number] = claimed.fingerprint;
    deps_.ownership.Set(feed_.name, batcher_.Epochs());
  }

  void Release(int32_t number) {
    consumer_.Stop(number);
    batcher_.Close(number);
    unverified_.erase(number);
    deps_.ownership.Set(feed_.name, batcher_.Epochs());
  }

  void ReleaseAll() {
    for (const auto& [number, epoch] : batcher_.Epochs()) Release(number);
  }

  void Fenced(int32_t number) {
    Release(number);
    fenced_until_[number] = Steady::now() + kFencedPause;
  }

  bool Poll() {
    const Duration wait =
        std::min(batcher_.Patience(topic_.linger).value_or(kTopicPollSlice), kTopicPollSlice);
    constexpr size_t kEventsPerPoll = 256;  // So few that large messages cannot fill the memory.
    return consumer_.Poll(listener_, wait, kEventsPerPoll) != 0;
  }

  bool Land() {
    std::vector<ingest::TopicBatch> pieces = batcher_.Take();
    if (pieces.empty()) return false;
    // The stored fingerprint stays one that is known to be of the same topic as all before it.
    for (ingest::TopicBatch& piece : pieces) {
      if (piece.offsets.messages == 0) continue;
      control::Fingerprint& trusted = fingerprints_[piece.offsets.partition];
      if (trusted.offset < 0) trusted = piece.fingerprint;
      unverified_[piece.offsets.partition] = std::exchange(piece.fingerprint, trusted);
    }
    for (size_t done = 0; done < pieces.size();) done += LandAndInspect(std::span(pieces).subspan(done));
    control::PartitionOffsets landed;
    for (const ingest::TopicBatch& piece : pieces) {
      if (piece.batch && topic_.is_log) pace_.Landed(*piece.batch);
      if (piece.fenced) Fenced(piece.offsets.partition);
      if (!piece.fenced) landed[piece.offsets.partition] = piece.offsets.end;
    }
    consumer_.Publish(landed);
    return true;
  }

  // Measures as many of the pieces as may wait in memory, and returns how many that is. Landing and judging
  // them share one hold of the lock, so that no other worker fetches these batches to judge them.
  size_t LandAndInspect(std::span<ingest::TopicBatch> pieces) {
    const Sequence place{deps_.tables.batches.End().sequence.value + 1};
    inspect::ReadAhead ahead(deps_, feed_.name);
    const bool lands_first = ahead.RunsPrograms({.feed = feed_.name, .stream = true, .from = place});
    bool measures = !lands_first;
    size_t count = 0;
    for (; count < pieces.size() && !ahead.full(); ++count) {
      ingest::TopicBatch& piece = pieces[count];
      if (piece.offsets.messages == 0) continue;
      piece.sha256 = Sha256Hex(*piece.run);
      const control::Batch batch = BatchToCome(feed_, piece, place);
      deps_.originals.topics().Remember(batch, piece.run);
      try {
        if (measures) ahead.Measure(batch);
      } catch (const Error&) {
        measures = false;  // Judging meets the same trouble, and reports it.
      }
    }
    {
      const std::scoped_lock lock(deps_.locks.Feed(feed_.name));
      deps_.intake.LandFromTopic(feed_.name, pieces.first(count));
      if (!lands_first) inspect::JudgeLanded(deps_, feed_.name, &ahead);
    }
    if (lands_first) inspect::InspectFeed(deps_, feed_.name);
    return count;
  }

  const Deps& deps_;
  const config::FeedOptions& feed_;
  const config::TopicOptions& topic_;
  const bool in_group_;
  TopicHealth health_;
  log::TopicFetcher probe_;
  net::KafkaConsumer consumer_;
  Batcher batcher_;
  Pace pace_{deps_.options, deps_.tables, feed_.name};

  std::set<int32_t> assigned_;
  std::map<int32_t, control::Fingerprint> fingerprints_;
  std::map<int32_t, control::Fingerprint>
      unverified_;  // The latest of each partition that has moved since a look.
  std::map<int32_t, Steady::time_point> fenced_until_;
  Steady::time_point next_look_;
  Steady::time_point last_failure_;

  const net::KafkaConsumer::Listener listener_{
      .message = [this](const net::KafkaMessage& message) { batcher_.Add(message); },
      .caught_up = [this](int32_t number, int64_t offset) { batcher_.CaughtUp(number, offset); },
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

void FollowTopic(const Deps& deps, const config::FeedOptions& feed, const std::function<bool()>& stop,
                 const std::function<void()>& inspected) {
  deps.locks.RequireInForce();  // Joining the group only to leave it would disturb the others.
  TopicReader(deps, feed, deps.tables.database.shared()).Follow(stop, inspected);
}

void CatchUpWithTopic(const Deps& deps, const config::FeedOptions& feed) {
  if (std::ranges::any_of(deps.tables.workers.List(), &control::Worker::alive)) {
    AwaitTopic(deps.tables, feed, feed.topic->connection.timeout + feed.topic->linger);
    return;
  }
  TopicReader(deps, feed, /*in_group=*/false).CatchUp();
  // Otherwise the last records would wait for the next run.
  const std::vector<control::Batch> last = deps.tables.batches.Latest(feed.name, 1);
  if (last.empty() || feed.hold_back.records == 0) return;
  const Duration left = last.front().arrived + feed.hold_back.time - deps.clock.Now();
  if (left <= kLongestHoldBackWait) std::this_thread::sleep_for(left);
}

bool AwaitTopic(control::Tables& tables, const config::FeedOptions& feed, Duration patience) {
  control::PartitionOffsets ends;
  try {
    net::KafkaAdmin admin(feed.topic->connection);
    for (int32_t number = admin.Partitions(feed.topic->topic); number-- > 0;)
      ends[number] = admin.Extent(feed.topic->topic, number).stable;
  } catch (const Error&) {
    return false;  // Whoever reads the topic reports that.
  }
  control::PartitionOffsets last;
  for (auto moved = Batcher::Steady::now();;) {
    control::PartitionOffsets behind = ends;
    for (const control::Partition& partition : tables.partitions.Of(feed.name)) {
      behind[partition.number] -= partition.next;
      if (behind[partition.number] <= 0) behind.erase(partition.number);
    }
    if (behind.empty()) return true;
    if (std::exchange(last, behind) != behind) moved = Batcher::Steady::now();
    if (Batcher::Steady::now() - moved >= patience) return false;
    std::this_thread::sleep_for(kTopicPollSlice / 2);
  }
}

}  // namespace weir::sources
