#include "sinks/kafka/lanes.h"

#include <map>
#include <optional>

#include "base/error.h"
#include "base/hash.h"

namespace weir::sinks {
namespace {

using control::Lane;
using control::LaneClaim;

// A list is {"weir": 1, "turn": N, "generation": N, "parcels": [...]}, with a row of these fields for each
// batch. Only the head of a split batch has the last.
constexpr int64_t kLaneListFormat = 1;
enum ListedField { kListedSequence, kListedBatchDigest, kListedRecords, kListedSha256, kListedHeadOf };
constexpr size_t kListedDigestLength = 8;

Json ParseLaneList(const std::string& metadata, const std::string& group) {
  if (!metadata.starts_with("{\"weir\":")) return {};  // Another tool has committed for the group.
  Json list = Json::Parse(metadata);
  if (list["weir"].AsInt() > kLaneListFormat)
    Fail(ErrorCode::kCorrupt, "a newer Weir wrote the offsets of the group {}. Upgrade this one", group);
  return list;
}

// As it landed, since erasure may change the batch between a commit and a restart.
std::string ListedDigest(const control::Batch& batch) {
  return (batch.landed_sha256.empty() ? batch.sha256 : batch.landed_sha256).substr(0, kListedDigestLength);
}

int64_t OffsetAfter(const deliver::OutgoingBatch& outgoing) {
  const log::Offsets& offsets = outgoing.batch.offsets.value();
  return outgoing.part.head() ? offsets.first + static_cast<int64_t>(outgoing.part.first_of_tail) - 1
                              : offsets.end;
}

// Nothing if the catalogue has other batches under the listed numbers, as it may after a restore.
std::optional<deliver::LaneProgress> ProgressInList(control::Batches& batches, const Json& list) {
  deliver::LaneProgress progress{.generation = list["generation"].AsInt(), .turn = list["turn"].AsInt()};
  for (const Json& listed : list["parcels"].items()) {
    const Sequence sequence{listed.At(kListedSequence).AsInt()};
    const std::optional<control::Batch> batch = batches.FirstFrom(sequence);
    if (!batch || batch->sequence != sequence || ListedDigest(*batch) != listed.At(kListedBatchDigest).text())
      return {};
    progress.batches.push_back({batch->feed,
                                sequence,
                                batch->through,
                                listed.At(kListedRecords).AsInt(),
                                listed.At(kListedSha256).text(),
                                {listed.At(kListedHeadOf).IntOr(0)}});
  }
  return progress;
}

}  // namespace

// Each worker has its own, so that one transaction can carry all of its partitions.
std::string TopicLanes::WriterId() const {
  static const std::string kThisProcess = ToHex(RandomBytes(8));
  const std::string id = fmt::format("{}.delivery:{}", connection_.prefix, access_.name);
  return checkpoints_.tables.database.shared() ? id + ":" + kThisProcess : id;
}

// On the source's own cluster, outside tools can read a product's lag from its group.
TopicLanes::Carrier TopicLanes::CarrierOf(const std::string& cursor, const Lane& lane) const {
  const std::string group = fmt::format("{}.delivery:{}", connection_.prefix, cursor);
  if (lane.feed.empty()) return {group, topic_};
  const config::FeedOptions* feed = access_.options.FindFeed(lane.feed);
  if (feed != nullptr && feed->topic && feed->topic->connection.brokers == connection_.brokers)
    return {fmt::format("{}:{}", group, lane.feed), feed->topic->topic, lane.partition, true};
  return {fmt::format("{}:{}:{}", group, lane.feed, lane.partition), topic_};
}

void TopicLanes::TakeInWhatIsLeft(net::KafkaAdmin& admin, const Lane& lane, int64_t turn) const {
  const Carrier carrier = CarrierOf(checkpoints_.cursors.front(), lane);
  net::KafkaPositions positions;
  try {
    positions = admin.Committed(carrier.group, carrier.topic, {carrier.partition});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
  }
  const Json list = ParseLaneList(positions[carrier.partition].metadata, carrier.group);
  if (list["turn"].IntOr(-1) != turn) return;
  // The old writer may be taking the same list in, and then this changes nothing.
  if (const auto progress = ProgressInList(checkpoints_.tables.batches, list))
    checkpoints_.Commit({{lane, *progress}});
}

int64_t TopicLanes::Claim(const std::set<Lane>& lanes, const std::string& place, bool opening) const {
  control::Tables& tables = checkpoints_.tables;
  control::Lanes& claims = tables.lanes;
  const std::string me = WriterId();
  const std::scoped_lock lock(access_.claims);
  std::map<Lane, LaneClaim> unsettled = claims.Of(checkpoints_.cursors.front());
  std::erase_if(unsettled, [&](const auto& entry) {
    const auto& [lane, claim] = entry;
    return claim.writer.empty() || !(lanes.contains(lane) || (opening && claim.writer == me));
  });
  std::set<std::string> fenced = {me};
  for (const auto& [lane, claim] : unsettled) {
    if (fenced.insert(claim.writer).second) const net::KafkaProducer fence(connection_, claim.writer);
  }
  if (!unsettled.empty()) {
    net::KafkaAdmin admin(connection_);
    for (const auto& [lane, claim] : unsettled) TakeInWhatIsLeft(admin, lane, claim.turn);
  }

  const auto turn = static_cast<int64_t>(Hash64(RandomBytes(8)) >> 12U);
  tables.database.Transaction([&] {
    const control::Product position = tables.products.Get(checkpoints_.cursors.front());
    for (const std::string& cursor : checkpoints_.cursors) {
      // What was promised to one that joins the topic now may be in it already.
      if (tables.products.Get(cursor).checkpoints != position.checkpoints)
        tables.evidence.CancelPromisesTo(cursor);
      if (cursor != checkpoints_.cursors.front()) tables.splits.Copy(checkpoints_.cursors.front(), cursor);
    }
    checkpoints_.Mirror(position);
    claims.Disconnect(place, checkpoints_.feeds.front());
    for (const std::string& cursor : checkpoints_.cursors) {
      for (const auto& [lane, claim] : unsettled) claims.Claim(cursor, lane, {place, "", turn});
      for (const Lane& lane : lanes) claims.Claim(cursor, lane, {place, me, turn});
    }
  });
  return turn;
}

void TopicLanes::SendLists(net::KafkaProducer& producer,
                           std::span<const deliver::OutgoingBatch> outgoing_batches,
                           const deliver::Progress& progress) const {
  std::map<Sequence, const deliver::OutgoingBatch*> sent;
  for (const deliver::OutgoingBatch& outgoing : outgoing_batches) sent[outgoing.batch.sequence] = &outgoing;
  std::map<std::pair<std::string, std::string>, net::KafkaPositions> positions;  // By group and topic.
  for (const auto& [lane, next] : progress) {
    Json rows = Json::Array();
    for (const deliver::Written& batch : next.batches) {
      Json& row = rows.Push(Json::Array(
          {batch.sequence.value, ListedDigest(sent.at(batch.sequence)->batch), batch.records, batch.sha256}));
      if (batch.head_of) row.Push(batch.head_of.value);
    }
    const Json list = Json::Object(
        {{"weir", kLaneListFormat}, {"turn", next.turn}, {"generation", next.generation}, {"parcels", rows}});
    const deliver::OutgoingBatch& last = *sent.at(next.batches.back().sequence);
    for (const std::string& cursor : checkpoints_.cursors) {
      const Carrier carrier = CarrierOf(cursor, lane);
      positions[{carrier.group, carrier.topic}][carrier.partition] = {
          carrier.is_source ? OffsetAfter(last) : 0, list.Dump()};
    }
  }
  for (const auto& [where, offsets] : positions) producer.SendPositions(where.first, where.second, offsets);
}

}  // namespace weir::sinks
