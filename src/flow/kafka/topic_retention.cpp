#include "flow/kafka/topic_retention.h"

#include <algorithm>

#include "base/error.h"
#include "flow/archive/archiver.h"
#include "flow/kafka/topic_health.h"
#include "flow/kafka/topic_options.h"
#include "flow/pruning.h"
#include "net/kafka/admin.h"

namespace weir::flow {
namespace {

using PartitionPlaces = std::map<int32_t, Sequence>;

// For each partition, the first place that the broker still has whole.
PartitionPlaces FirstKeptByBroker(Engine& engine, const FeedOptions& feed) {
  PartitionPlaces places;
  net::KafkaAdmin admin(feed.topic->connection);
  for (const control::Partition& partition : engine.ledger.partitions.Of(feed.name)) {
    if (partition.topic != feed.topic->topic) continue;
    const int64_t low = admin.Extent(partition.topic, partition.number).low;
    const Sequence end = engine.ledger.batches.End().sequence;
    const std::optional<control::Batch> first =
        engine.ledger.batches.AtOffset(feed.name, partition.number, low);
    places[partition.number] = {first ? first->sequence.value + (first->offsets->first < low ? 1 : 0)
                                      : end.value + 1};
  }
  return places;
}

Sequence FirstYoungerThan(Engine& engine, const std::string& feed, Duration age) {
  const Sequence end = engine.ledger.batches.End().sequence;
  const store::Value first = engine.ledger.database.QueryValue(
      "SELECT sequence FROM batches WHERE feed = ? AND role = 0 AND arrived > ? ORDER BY sequence LIMIT 1",
      {feed, engine.clock.Now() - age});
  return {first.is_null() ? end.value + 1 : first.integer()};
}

void ExpireBatchesOfTopic(Engine& engine, const FeedOptions& feed, const RetentionOptions& options) {
  if (engine.ledger.batches.Latest(feed.name, 1).empty()) return;
  PartitionPlaces kept;
  try {
    kept = FirstKeptByBroker(engine, feed);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable && error.code() != ErrorCode::kNotFound) throw;
    return;  // The topic's reader reports that, and the rows can wait.
  }
  const Sequence young = options.age ? FirstYoungerThan(engine, feed.name, *options.age) : Sequence();

  const std::scoped_lock lock(engine.mutex);  // No replay can move a checkpoint back meanwhile.
  Sequence needed = OldestPlaceInUse(engine, feed.name);
  if (const auto waiting = engine.options.archive ? OldestUnarchived(engine, feed.name) : std::nullopt)
    needed = std::min(needed, waiting->sequence);
  Sequence through;
  for (const auto& [partition, first] : kept) {
    const Sequence before = std::min(needed, std::max(first, young));
    const int64_t expired = engine.ledger.database.Execute(
        "UPDATE batches SET expired = 1 WHERE feed = ? AND part = ? AND sequence < ? AND in_topic = 1 AND "
        "expired = 0",
        {feed.name, partition, before});
    if (expired > 0) through = std::max(through, Sequence{before.value - 1});
  }
  if (through) ForgetWhatExpired(engine, through);
}

}  // namespace

void ExpireTopicBatches(Engine& engine, const RetentionOptions& options) {
  for (const FeedOptions& feed : engine.options.feeds) {
    if (IsLoggedInKafka(feed) && !HasTopicTrouble(engine, feed)) ExpireBatchesOfTopic(engine, feed, options);
  }
}

}  // namespace weir::flow
