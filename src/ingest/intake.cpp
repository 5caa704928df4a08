#include "ingest/intake.h"

#include <map>

#include "base/error.h"
#include "base/hash.h"
#include "base/spool.h"
#include "base/text.h"
#include "cluster/placement.h"
#include "config/topic_options.h"
#include "ingest/batch_names.h"

namespace weir::ingest {
namespace {

using control::Batch;

std::string TagOfEntry(const log::Entry& entry) {
  constexpr size_t kTagDigits = 20;
  const Json& header = entry.header;
  const Json& known_as = header[header["stream"].BoolOr(false) ? "key" : "name"];
  if (known_as.is_null() || !header["replaces"].is_null()) return "";
  return Sha256Hex(Json::Array({header["feed"], known_as, entry.sha256}).Dump()).substr(0, kTagDigits);
}

// The log's header holds all that the catalogue needs, so the catalogue can catch up after a crash.
Batch BatchOfEntry(const log::Entry& entry) {
  const Json& header = entry.header;
  const Json& replaces = header["replaces"];
  const Time arrived = FromMillis(header["arrived"].AsInt());
  const Json& offsets = header["offsets"];
  const Json& in_topic = header["in_topic"];  // Then the entry is empty, and only keeps the batch's place.
  return {.sequence = entry.sequence,
          .feed = header["feed"].text(),
          .name = header["name"].is_null()
                      ? fmt::format("batch-{}{}", entry.sequence.value, header["extension"].text())
                      : header["name"].text(),
          .sha256 = in_topic.is_null() ? entry.sha256 : in_topic["sha256"].text(),
          .bytes = in_topic["bytes"].IntOr(static_cast<int64_t>(entry.bytes)),
          .arrived = arrived,
          .stream = header["stream"].BoolOr(false),
          .idempotency_key = header["key"].text(),
          .location = entry.start,
          .offsets = offsets.is_null()
                         ? std::nullopt
                         : std::optional(log::Offsets{static_cast<int32_t>(offsets.At(0).AsInt()),
                                                      offsets.At(1).AsInt(), offsets.At(2).AsInt(),
                                                      offsets.At(3).AsInt()}),
          .in_topic = !in_topic.is_null(),
          .role = replaces.is_null() ? Batch::Role::kOrdinary : Batch::Role::kOffered,
          .from = {replaces.At(0).IntOr(entry.sequence.value)},
          .through = {replaces.At(1).IntOr(entry.sequence.value)},
          .time = arrived,
          .tag = TagOfEntry(entry)};
}

Json HeaderOf(const Arrival& arrival, Time now, const std::optional<Range>& replaces) {
  Json header = Json::Object({{"feed", arrival.feed}, {"arrived", ToMillis(now)}});
  if (!arrival.name.empty()) header.Set("name", arrival.name);
  if (!arrival.extension.empty()) header.Set("extension", arrival.extension);
  if (arrival.stream) header.Set("stream", true);
  if (!arrival.idempotency_key.empty()) header.Set("key", arrival.idempotency_key);
  if (replaces) header.Set("replaces", Json::Array({replaces->from.value, replaces->through.value}));
  return header;
}

Json HeaderOfTopicBatch(const config::FeedOptions& feed, const TopicBatch& piece, Time now) {
  const log::Offsets& offsets = piece.offsets;
  Json header =
      HeaderOf({.feed = feed.name, .name = config::NameOfStretch(feed, offsets), .stream = true}, now, {});
  header.Set("offsets", Json::Array({offsets.partition, offsets.first, offsets.end, offsets.messages}));
  if (config::IsLoggedInKafka(feed))
    header.Set("in_topic", Json::Object({{"sha256", piece.sha256}, {"bytes", piece.run->size()}}));
  return header;
}

// Which of the batches of this name, if any, the arrival repeats.
std::optional<Batch> FindRepeat(const Arrival& arrival, const std::vector<Batch>& namesakes,
                                const std::string& sha256, const std::optional<Range>& replaces) {
  for (const Batch& known : namesakes) {
    if ((known.sha256 != sha256 && known.landed_sha256 != sha256) || known.role == Batch::Role::kWithdrawn)
      continue;
    if (!replaces) return known;
    if (known.role == Batch::Role::kOrdinary) {
      Fail(ErrorCode::kInvalid, "{} has already landed in {} with these very bytes, so it cannot be a resend",
           arrival.name, arrival.feed);
    }
    if (known.from == replaces->from && known.through == replaces->through) return known;
  }
  if (replaces) return {};
  Fail(ErrorCode::kInvalid,
       "{0} already has a batch named {1}, with other bytes; nothing landed. If this file is a new batch, "
       "give it another "
       "name with --name. If it corrects the earlier one, add --replaces {2}",
       arrival.feed, arrival.name, ShellQuote(arrival.name));
}

}  // namespace

void Intake::OpenLog() {
  if (log_) return;
  cluster::RequireLog(files_, folder_, tables_);
  std::vector<log::Entry> recovered;
  std::unique_ptr<log::SegmentLog> log =
      log::SegmentLog::Open(files_, folder_.log(), segments_, tables_.batches.EmbeddedEnd(), recovered);
  if (!recovered.empty()) {
    tables_.database.Transaction([&] {
      for (const log::Entry& entry : recovered) Catalogue(BatchOfEntry(entry), entry.end);
    });
  }
  // While every feed's log was Kafka, sequences were given out without this one.
  if (const Sequence last = tables_.batches.End().sequence;
      config::UsesEmbeddedLog(options_) && last > tables_.batches.EmbeddedEnd().sequence) {
    const int64_t behind = last.value - log->Segments().back().last.value;
    if (behind > 0) log->Skip(behind);
  }
  log_ = std::move(log);
}

void Intake::Catalogue(const Batch& batch, std::optional<log::Location> end) {
  tables_.batches.Add(batch, end);
  if (batch.offsets) tables_.partitions.Advance(batch.feed, batch.offsets->partition, batch.offsets->end);
}

void Intake::WithLog(const std::function<void(log::SegmentLog&)>& work) {
  const std::scoped_lock lock(mutex_);
  try {
    OpenLog();
    work(*log_);
  } catch (...) {
    log_.reset();  // It may be ahead of the catalogue, or have failed a sync. Reopening settles both.
    throw;
  }
}

Landed Intake::Admit(const Arrival& arrival, const std::vector<Landed>& group,
                     std::optional<log::Location>& end) {
  std::vector<Batch> namesakes;
  if (!arrival.name.empty()) namesakes = tables_.batches.Named(arrival.feed, arrival.name);
  const bool keyed = !arrival.idempotency_key.empty();
  for (const Landed& earlier : group) {
    if (earlier.batch.feed != arrival.feed) continue;
    if (keyed && earlier.batch.idempotency_key == arrival.idempotency_key) return {earlier.batch, true};
    if (earlier.batch.name == arrival.name) namesakes.push_back(earlier.batch);
  }
  if (const auto known =
          keyed ? tables_.batches.WithKey(arrival.feed, arrival.idempotency_key) : std::nullopt) {
    return {*known, true};
  }

  std::optional<Range> replaces;
  if (!arrival.replaces.empty()) replaces = ReplacedRange(tables_.batches, arrival.feed, arrival.replaces);
  std::unique_ptr<ByteSource> spooled;
  if (!namesakes.empty()) {
    const auto spool = std::make_shared<Spool>(files_, folder_.scratch());
    if (replaces) Copy(*arrival.bytes, *spool);
    const std::string sha256 = replaces ? Sha256Hex(*spool->Open()) : Sha256Hex(*arrival.bytes);
    if (const auto known = FindRepeat(arrival, namesakes, sha256, replaces)) return {*known, true};
    spooled = spool->Open();
  }
  const log::Entry entry =
      log_->Append(HeaderOf(arrival, clock_.Now(), replaces), spooled ? *spooled : *arrival.bytes);
  end = entry.end;
  return {BatchOfEntry(entry), false};
}

std::vector<Landed> Intake::Land(const std::vector<Arrival>& arrivals) {
  for (const Arrival& arrival : arrivals) {
    if (const config::FeedOptions& feed = options_.Feed(arrival.feed); feed.topic) {
      Fail(ErrorCode::kInvalid, "{} takes its records from the topic {}, so send them there; nothing landed",
           feed.name, feed.topic->topic);
    }
    if (!arrival.name.empty()) CheckBatchName(arrival.name);
  }
  std::vector<Landed> group;
  WithLog([&](log::SegmentLog& log) {
    std::optional<log::Location> end;
    for (const Arrival& arrival : arrivals) group.push_back(Admit(arrival, group, end));
    if (!end) return;
    log.Sync();
    tables_.database.Transaction([&] {
      for (size_t i = 0; i < group.size(); ++i) {
        if (group[i].repeated) continue;
        tables_.batches.Add(group[i].batch, end);
        if (arrivals[i].on_commit) arrivals[i].on_commit(group[i].batch);
      }
    });
  });
  return group;
}

void Intake::LandFromTopic(const std::string& feed_name, std::span<TopicBatch> pieces) {
  const config::FeedOptions& feed = options_.Feed(feed_name);
  const auto commit = [&](const TopicBatch& piece, std::optional<log::Location> end) {
    if (piece.fenced) return;
    if (!piece.batch)
      return tables_.partitions.Advance(feed.name, piece.offsets.partition, piece.offsets.end);
    Catalogue(*piece.batch, end);
    tables_.partitions.SetFingerprint(feed.name, piece.offsets.partition, piece.fingerprint);
  };
  if (!config::UsesEmbeddedLog(options_)) {
    return tables_.database.Transaction([&] {
      for (TopicBatch& piece : pieces) {
        piece.fenced =
            !tables_.partitions.Holds(feed.name, piece.offsets.partition, piece.epoch, piece.cursor);
        if (!piece.fenced && piece.offsets.messages > 0) {
          piece.batch = BatchOfEntry({.sequence = tables_.batches.NextSequence(),
                                      .header = HeaderOfTopicBatch(feed, piece, clock_.Now())});
        }
        commit(piece, {});
      }
    });
  }
  // The embedded log has one writer, and gives out the sequences of all feeds.
  WithLog([&](log::SegmentLog& log) {
    std::optional<log::Location> end;
    std::map<int32_t, control::Partition> partitions;
    for (const control::Partition& partition : tables_.partitions.Of(feed.name))
      partitions[partition.number] = partition;
    for (TopicBatch& piece : pieces) {
      control::Partition& partition = partitions[piece.offsets.partition];
      piece.fenced = partition.epoch != piece.epoch || partition.next != piece.cursor;
      if (!piece.fenced) partition.next = piece.offsets.end;
      if (piece.fenced || piece.offsets.messages == 0) continue;
      const log::Entry entry = log.Append(HeaderOfTopicBatch(feed, piece, clock_.Now()),
                                          *SharedSource(feed.topic->is_log ? nullptr : piece.run));
      piece.batch = BatchOfEntry(entry);
      end = entry.end;
    }
    log.Sync();
    tables_.database.Transaction([&] {
      for (const TopicBatch& piece : pieces) commit(piece, end);
    });
  });
}

}  // namespace weir::ingest
