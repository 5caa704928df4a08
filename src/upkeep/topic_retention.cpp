#include "upkeep/topic_retention.h"

#include <algorithm>

#include "base/error.h"
#include "config/topic_options.h"
#include "contain/containment.h"
#include "log/extent.h"
#include "net/kafka/admin.h"
#include "upkeep/archiver.h"

namespace weir::upkeep {
namespace {

using PartitionPlaces = std::map<int32_t, Sequence>;

// For each partition, the first place that the broker still has whole.
PartitionPlaces FirstKeptByBroker(control::Tables& tables, const config::FeedOptions& feed) {
  PartitionPlaces places;
  net::KafkaAdmin admin(feed.topic->connection);
  for (const control::Partition& partition : tables.partitions.Of(feed.name)) {
    if (partition.topic != feed.topic->topic) continue;
    const int64_t low = admin.Extent(partition.topic, partition.number).low;
    const Sequence end = tables.batches.End().sequence;
    const std::optional<control::Batch> first = tables.batches.AtOffset(feed.name, partition.number, low);
    places[partition.number] = {first ? first->sequence.value + (first->offsets->first < low ? 1 : 0)
                                      : end.value + 1};
  }
  return places;
}

Sequence FirstYoungerThan(const Clock& clock, control::Tables& tables, const std::string& feed,
                          Duration age) {
  const Sequence end = tables.batches.End().sequence;
  return tables.retention.FirstArrivedAfter(feed, clock.Now() - age).value_or(Sequence{end.value + 1});
}

void ExpireBatchesOfTopic(const inspect::Deps& deps, const config::FeedOptions& feed,
                          const RetentionOptions& options) {
  if (deps.tables.batches.Latest(feed.name, 1).empty()) return;
  PartitionPlaces kept;
  try {
    kept = FirstKeptByBroker(deps.tables, feed);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnavailable && error.code() != ErrorCode::kNotFound) throw;
    return;  // The topic's reader reports that, and the rows can wait.
  }
  const Sequence young =
      options.age ? FirstYoungerThan(deps.clock, deps.tables, feed.name, *options.age) : Sequence();

  const std::scoped_lock lock(deps.locks.Retention());
  deps.locks.RequireInForce();
  Sequence needed = log::OldestPlaceInUse(deps.options, deps.tables, feed.name);
  if (const auto waiting = deps.options.archive ? OldestUnarchived(deps.tables, feed.name) : std::nullopt)
    needed = std::min(needed, waiting->sequence);
  Sequence through;
  for (const auto& [partition, first] : kept) {
    const Sequence before = std::min(needed, std::max(first, young));
    const int64_t expired = deps.tables.retention.ExpireInTopic(feed.name, partition, before);
    if (expired > 0) through = std::max(through, Sequence{before.value - 1});
  }
  if (through) ForgetWhatExpired(deps.files, deps.options, deps.tables, through);
}

}  // namespace

void ExpireTopicBatches(const inspect::Deps& deps, const RetentionOptions& options) {
  for (const config::FeedOptions& feed : deps.options.feeds) {
    if (config::IsLoggedInKafka(feed) && !contain::HasTopicTrouble(deps.tables, feed))
      ExpireBatchesOfTopic(deps, feed, options);
  }
}

}  // namespace weir::upkeep
