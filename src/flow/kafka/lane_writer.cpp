#include "flow/kafka/lane_writer.h"

#include <algorithm>

#include "base/hash.h"
#include "flow/backlog.h"
#include "flow/kafka/topic_options.h"

namespace weir::flow {
namespace {

using control::Lane;
using control::LaneClaim;

// A list is {"weir": 1, "turn": N, "generation": N, "parcels": [...]}, with a row of these fields for each.
constexpr int64_t kLaneListFormat = 1;
enum ListedField { kListedSequence, kListedBatchDigest, kListedRecords, kListedSha256 };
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

// Control state that was restored from a backup may have other batches under the same numbers.
bool ListsTheseBatches(control::Batches& batches, const Json& list) {
  return std::all_of(list["parcels"].items().begin(), list["parcels"].items().end(), [&](const Json& listed) {
    const Sequence sequence{listed.At(kListedSequence).AsInt()};
    const std::optional<control::Batch> batch = batches.FirstFrom(sequence);
    return batch && batch->sequence == sequence &&
           ListedDigest(*batch) == listed.At(kListedBatchDigest).text();
  });
}

int64_t RandomTurn() { return static_cast<int64_t>(Hash64(RandomBytes(8)) >> 12U); }

}  // namespace

Lane LaneWriter::LaneOf(const control::Batch& batch) const {
  return route_.by_partition && batch.offsets ? Lane{batch.feed, batch.offsets->partition} : Lane();
}

// Each worker has its own, so that one transaction can carry all of its partitions.
std::string LaneWriter::WriterId() const {
  static const std::string kThisProcess = ToHex(RandomBytes(8));
  const std::string id = fmt::format("{}.delivery:{}", sink_.connection().prefix, route_.lock);
  return engine_.ledger.database.shared() ? id + ":" + kThisProcess : id;
}

// On the source's own cluster, outside tools can read a product's lag from its group.
LaneWriter::Carrier LaneWriter::CarrierOf(const std::string& product, const Lane& lane) const {
  const std::string group = fmt::format("{}.delivery:{}", sink_.connection().prefix, product);
  if (lane.feed.empty()) return {group, sink_.topic()};
  const FeedOptions* feed = engine_.options.FindFeed(lane.feed);
  if (feed != nullptr && feed->topic && feed->topic->connection.brokers == sink_.connection().brokers)
    return {fmt::format("{}:{}", group, lane.feed), feed->topic->topic, lane.partition, true};
  return {fmt::format("{}:{}:{}", group, lane.feed, lane.partition), sink_.topic()};
}

LaneWriter::Lists LaneWriter::ListsLeftBehind(net::KafkaAdmin& admin,
                                              const std::map<Lane, LaneClaim>& claims) {
  Lists lists;
  for (const auto& [lane, claim] : claims) {
    const Carrier carrier = CarrierOf(route_.products.front(), lane);
    net::KafkaPositions positions;
    try {
      positions = admin.Committed(carrier.group, carrier.topic, {carrier.partition});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound) throw;
    }
    Json list = ParseLaneList(positions[carrier.partition].metadata, carrier.group);
    if (list["turn"].IntOr(-1) == claim.turn && ListsTheseBatches(engine_.ledger.batches, list))
      lists[lane] = std::move(list);
  }
  return lists;
}

bool LaneWriter::Claim(const std::set<Lane>& wanted) {
  std::map<Lane, int64_t>& turns = sink_.session.turns;
  std::set<Lane> missing;
  for (const Lane& lane : wanted) {
    if (!turns.contains(lane)) missing.insert(lane);
  }
  if (missing.empty()) return false;

  std::optional<net::KafkaAdmin> admin;
  const auto is_beyond = [&](const Lane& lane) { return lane.partition >= sink_.partitions(); };
  const std::string me = WriterId();
  const bool opening = !sink_.is_open();
  if (opening || std::any_of(missing.begin(), missing.end(), is_beyond)) {
    std::vector<const TopicOptions*> sources;
    sources.reserve(route_.feeds.size());
    for (const std::string& feed : route_.feeds) sources.push_back(engine_.options.Feed(feed).topic.get());
    sink_.Prepare(admin.emplace(sink_.connection()), sources);
  }
  // Safe outside the lock: a lane that is recorded as this writer's later has to be claimed from it.
  if (opening) sink_.Open(me);

  const std::scoped_lock lock(engine_.DeliveryLock(route_.lock));
  std::map<Lane, LaneClaim> unsettled = lanes_.Of(route_.products.front());
  std::erase_if(unsettled, [&](const auto& entry) {
    const auto& [lane, claim] = entry;
    return claim.writer.empty() || !(missing.contains(lane) || (opening && claim.writer == me));
  });
  std::set<std::string> fenced = {me};
  for (const auto& [lane, claim] : unsettled) {
    if (fenced.insert(claim.writer).second) const net::KafkaProducer fence(sink_.connection(), claim.writer);
  }
  if (!unsettled.empty()) {
    if (!admin) admin.emplace(sink_.connection());
    // One at a time, since the old writer may still be taking the same lists in.
    for (const auto& [lane, list] : ListsLeftBehind(*admin, unsettled)) TakeIn({{lane, list}}, {});
  }

  const int64_t turn = RandomTurn();
  engine_.ledger.database.Transaction([&] {
    const control::Product position = engine_.ledger.products.Get(route_.products.front());
    for (const std::string& product : route_.products) {
      // What was promised to one that joins the topic now may be in it already.
      if (engine_.ledger.products.Get(product).checkpoints != position.checkpoints)
        engine_.ledger.evidence.CancelOwedTo(product);
    }
    Mirror(position);
    lanes_.Disconnect(sink_.SharedPlace(), route_.feeds.front());
    for (const std::string& product : route_.products) {
      for (const auto& [lane, claim] : unsettled)
        lanes_.Claim(product, lane, {sink_.SharedPlace(), "", turn});
      for (const Lane& lane : missing) lanes_.Claim(product, lane, {sink_.SharedPlace(), me, turn});
    }
  });
  for (const Lane& lane : missing) turns[lane] = turn;
  return true;
}

void LaneWriter::KeepOnly(const std::set<Lane>& kept) {
  std::map<Lane, int64_t>& turns = sink_.session.turns;
  for (auto held = turns.begin(); held != turns.end();) {
    if (kept.contains(held->first)) {
      ++held;
      continue;
    }
    for (const std::string& product : route_.products) lanes_.GiveUp(product, held->first, held->second);
    held = turns.erase(held);
  }
}

std::vector<Receipt> LaneWriter::Send(const std::vector<Parcel>& parcels,
                                      const std::function<bool()>& still_due, const std::set<Lane>& passing) {
  std::vector<Receipt> receipts;
  Lists lists;
  std::map<Lane, const control::Batch*> last;
  try {
    for (const Parcel& parcel : parcels) {
      const Lane lane = LaneOf(parcel.batch);
      const bool nothing_left =
          parcel.view.rewritten && parcel.view.records == 0 && !parcel.view.open_messages;
      receipts.push_back(nothing_left ? Receipt() : sink_.Write(parcel, engine_.files));
      if (!lists.contains(lane)) {
        lists[lane] = Json::Object({{"weir", kLaneListFormat},
                                    {"turn", sink_.session.turns.at(lane)},
                                    {"generation", parcel.generation},
                                    {"parcels", Json::Array()}});
      }
      lists[lane].Find("parcels")->Push(Json::Array({parcel.batch.sequence.value, ListedDigest(parcel.batch),
                                                     receipts.back().records, parcel.view.sha256}));
      last[lane] = &parcel.batch;
    }
    std::map<std::pair<std::string, std::string>, net::KafkaPositions> positions;  // By group and topic.
    for (const std::string& product : route_.products) {
      for (const auto& [lane, list] : lists) {
        const Carrier carrier = CarrierOf(product, lane);
        positions[{carrier.group, carrier.topic}][carrier.partition] = {
            carrier.is_source ? last[lane]->offsets->end : 0, list.Dump()};
      }
    }
    for (const auto& [where, offsets] : positions)
      sink_.producer().SendPositions(where.first, where.second, offsets);
    sink_.producer().Flush();
  } catch (const Error& error) {
    throw sink_.Explain(error);
  }
  if (!still_due()) {
    sink_.Close();
    return {};
  }
  sink_.Commit();
  if (!TakeIn(lists, passing)) Fail(ErrorCode::kBusy, "another worker has taken over");
  for (const auto& [lane, list] : lists) ++sink_.session.turns.at(lane);
  return receipts;
}

// Returns false, and changes nothing, if any of the lanes has had another turn since.
bool LaneWriter::TakeIn(const Lists& lists, const std::set<Lane>& passing) {
  control::Ledger& ledger = engine_.ledger;
  const std::string& leader = route_.products.front();
  // An approval promises what lies past the checkpoints that it reads, so those of a held product move
  // only between decisions. The others need not wait for any.
  std::unique_lock deciding(engine_.mutex, std::defer_lock);
  std::optional<bool> taken;
  const auto take = [&] {
    control::Product position = ledger.products.Get(leader);
    if (!deciding && !ledger.incidents.EnforcedHolds(leader).empty()) return;
    std::map<Lane, LaneClaim> claims = lanes_.Of(leader);
    taken = std::all_of(lists.begin(), lists.end(), [&](const auto& entry) {
      return claims[entry.first].turn == entry.second["turn"].AsInt();
    });
    if (!*taken) return;
    std::map<std::string, Sequence> reached;
    for (const auto& [lane, list] : lists) Apply(lane, list, position, reached);
    for (const Lane& lane : passing) {
      if (!reached.contains(lane.feed)) continue;
      control::Checkpoint& checkpoint = position.checkpoints[lane.feed];
      checkpoint.lanes[lane.partition] = std::max(checkpoint.At(lane.partition), reached[lane.feed]);
    }
    for (const auto& [feed, through] : reached) {
      CloseUp(ledger.batches, feed, position.checkpoints[feed]);
      ledger.products.SetCheckpoint(leader, feed, position.checkpoints[feed]);
    }
    Mirror(position);
  };
  ledger.database.Transaction(take);
  if (!taken) {
    deciding.lock();
    ledger.database.Transaction(take);
  }
  return taken.value_or(false);
}

void LaneWriter::Apply(const Lane& lane, const Json& list, control::Product& position,
                       std::map<std::string, Sequence>& reached) {
  control::Ledger& ledger = engine_.ledger;
  std::vector<std::string> promised;
  for (const std::string& product : route_.products) {
    lanes_.SetTurn(product, lane, list["turn"].AsInt() + 1);
    if (ledger.evidence.LastOwedTo(product)) promised.push_back(product);
  }
  if (list["generation"].AsInt() != position.generation) return;  // A replay has overtaken it.
  for (const Json& listed : list["parcels"].items()) {
    const Sequence sequence{listed.At(kListedSequence).AsInt()};
    const int64_t records = listed.At(kListedRecords).AsInt();
    std::string feed = lane.feed;
    Sequence through = sequence;
    if (feed.empty()) {
      const control::Batch batch = ledger.batches.Get(sequence);
      feed = batch.feed;
      through = batch.through;
    }
    control::Checkpoint& checkpoint = position.checkpoints[feed];
    Sequence& place = lane.feed.empty() ? checkpoint.sequence : checkpoint.lanes[lane.partition];
    place = std::max(place, through);
    checkpoint.records += records;
    reached[feed] = std::max(reached[feed], through);
    for (const std::string& product : promised)
      ledger.evidence.MarkDelivered(product, sequence, records, listed.At(kListedSha256).text());
  }
}

// A product that has just joined the topic has all that is in it, and nothing else.
void LaneWriter::Mirror(const control::Product& position) {
  control::Ledger& ledger = engine_.ledger;
  for (size_t i = 1; i < route_.products.size(); ++i) {
    const std::string& product = route_.products[i];
    if (ledger.products.Get(product).generation != position.generation)
      ledger.products.SetGeneration(product, position.generation);
    for (const std::string& feed : route_.feeds)
      ledger.products.SetCheckpoint(product, feed, position.On(feed));
  }
}

}  // namespace weir::flow
