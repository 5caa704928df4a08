#include "flow/kafka/gaps.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "flow/kafka/topic_health.h"
#include "flow/release.h"

namespace weir::flow {
namespace {

using control::Batch;

constexpr int64_t kGapBatchesPerQuery = 1000;

struct LostBatch {
  Batch landed;
  Batch left;
  std::vector<detect::Stray> strays;
};

// The partition's batches after this one are needed by a product, an incident or inspection.
Sequence NeededAfter(Engine& engine, const std::string& feed, int32_t partition) {
  Sequence after = engine.ledger.batches.End().sequence;
  for (const ProductOptions* product : engine.options.Readers(feed))
    after = std::min(after, engine.ledger.products.Get(product->name).On(feed).At(partition));
  for (const control::Incident& incident : engine.ledger.incidents.Open(feed))
    after = std::min(after, Sequence{incident.began.value - 1});
  for (const Batch& waiting : engine.ledger.batches.Uninspected(feed, 1))
    after = std::min(after, Sequence{waiting.sequence.value - 1});
  return after;
}

bool CanBeOpened(Engine& engine, const Batch& batch) {
  try {
    engine.originals.Open(batch);
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt) throw;
    return false;
  }
}

// What the catalogue is to say of a batch of which only `run` is left.
LostBatch WithOnly(Engine& engine, const Batch& batch, std::string bytes) {
  const auto run = std::make_shared<const std::string>(std::move(bytes));
  LostBatch lost{batch, batch};
  Batch& left = lost.left;
  left.sha256 = Sha256Hex(*run);
  left.bytes = std::ssize(*run);
  left.offsets->messages = CountMessages(run);
  left.records = left.unreadable = 0;
  if (run->empty()) return lost;

  engine.originals.Remember(left, run);
  std::map<uint64_t, std::string> reasons;  // By line, which stays with its offset.
  for (const detect::Stray& stray : engine.ledger.batches.Strays(batch.sequence))
    reasons[stray.line] = stray.reason;
  const std::unique_ptr<record::Reader> reader = engine.views.Raw(left).Read();
  for (record::Record record; reader->Next(record);) {
    if (reasons.contains(record.line)) {
      lost.strays.push_back({record.index, record.line, reasons[record.line]});
    } else {
      ++(record.readable() ? left.records : left.unreadable);
    }
  }
  return lost;
}

void FindLostBatches(Engine& engine, const FeedOptions& feed, TopicFetcher& fetcher,
                     const control::Partition& partition, bool replaced, std::vector<LostBatch>& lost) {
  const int64_t low = replaced ? 0 : fetcher.admin().Extent(feed.topic->topic, partition.number).low;
  for (Sequence after = NeededAfter(engine, feed.name, partition.number);;) {
    const std::vector<Batch> batches = engine.ledger.batches.OfPartition(
        feed.name, partition.number, after, control::kEndOfLog, kGapBatchesPerQuery);
    if (batches.empty()) return;
    after = batches.back().sequence;
    for (const Batch& batch : batches) {
      if (!batch.in_topic || batch.archived || batch.offsets->messages == 0) continue;
      if (replaced || batch.sequence <= partition.since || batch.offsets->end <= low) {
        lost.push_back(WithOnly(engine, batch, {}));
      } else if (!CanBeOpened(engine, batch)) {
        LostBatch one = WithOnly(engine, batch, std::move(fetcher.Fetch({*batch.offsets}).front()));
        // As many messages with another digest are other messages.
        lost.push_back(one.left.offsets->messages < batch.offsets->messages ? one
                                                                            : WithOnly(engine, batch, {}));
      }
    }
  }
}

Json DescribeGaps(const TopicOptions& topic, const std::vector<control::Partition>& partitions,
                  const std::map<int32_t, Discontinuity>& faults, const std::vector<LostBatch>& lost) {
  Json gaps = Json::Array();
  for (const control::Partition& partition : partitions) {
    const int32_t number = partition.number;
    log::Offsets span{number, INT64_MAX};
    for (const LostBatch& one : lost) {
      const log::Offsets& landed = *one.landed.offsets;
      if (landed.partition != number) continue;
      span = {number, std::min(span.first, landed.first), std::max(span.end, landed.end),
              span.messages + landed.messages - one.left.offsets->messages};
    }
    if (span.messages > 0) {
      gaps.Push(Json::Object(
          {{"partition", number},
           {"kind", "undelivered"},
           {"first", span.first},
           {"end", span.end},
           {"messages", span.messages},
           {"message",
            fmt::format(
                "Kafka has lost {} that Weir had read and still needed, within {} of partition {} of {}",
                Count(span.messages, "message"), OffsetsInWords(span.first, span.end), number,
                topic.topic)}}));
    }
    const auto fault = faults.find(number);
    if (fault == faults.end()) continue;
    const Discontinuity& gap = fault->second;
    gaps.Push(Json::Object({{"partition", number},
                            {"kind", gap.replaced ? "replaced" : "unread"},
                            {"first", partition.next},
                            {"end", gap.replaced ? Json() : Json(gap.resume)},
                            {"messages", nullptr},
                            {"message", gap.message}}));
  }
  return gaps;
}

// Every partition gets a new epoch, so its owner starts again from the cursor.
void MoveCursors(Engine& engine, const FeedOptions& feed, const std::vector<control::Partition>& examined,
                 const std::map<int32_t, Discontinuity>& faults, int32_t count) {
  std::vector<control::Partition> partitions = engine.ledger.partitions.Of(feed.name);
  for (const auto& [number, gap] : faults) {
    control::Partition& partition = partitions.at(number);
    if (partition.next != examined.at(number).next)
      Fail(ErrorCode::kBusy, "partition {} of {} has moved meanwhile, and nothing changed. Try again", number,
           feed.name);
    partition.topic = feed.topic->topic;
    partition.next = gap.resume;
    partition.witness = {};
    if (gap.replaced) partition.since = engine.ledger.batches.End().sequence;
  }
  std::erase_if(partitions, [&](const control::Partition& one) { return one.number >= count; });
  engine.ledger.partitions.Restart(feed.name, partitions);
  for (const control::Partition& partition : partitions)
    engine.ledger.partitions.SetWitness(feed.name, partition.number, partition.witness);
}

}  // namespace

Json SkipGaps(Engine& engine, const GapSkip& skip) {
  const FeedOptions& feed = engine.options.Feed(skip.feed);
  if (!feed.topic) Fail(ErrorCode::kInvalid, "{} does not come from Kafka, so it has no gaps", feed.name);
  if (!skip.dry_run && Trim(skip.reason).empty())
    Fail(ErrorCode::kInvalid, "say why with --reason, for the audit trail; --dry-run shows what is lost");
  TopicFetcher fetcher(*feed.topic);
  const std::vector<control::Partition> partitions = engine.ledger.partitions.Of(feed.name);
  const std::map<int32_t, Discontinuity> faults = FindDiscontinuities(fetcher, *feed.topic, partitions);
  std::vector<LostBatch> lost;
  for (const control::Partition& partition : partitions) {
    const bool replaced = faults.contains(partition.number) && faults.at(partition.number).replaced;
    FindLostBatches(engine, feed, fetcher, partition, replaced, lost);
  }
  if (faults.empty() && lost.empty())
    Fail(ErrorCode::kRefused, "the topic {} has all that the feed {} needs, so there is nothing to skip",
         feed.topic->topic, feed.name);
  Json report = Json::Object({{"feed", feed.name},
                              {"dry_run", skip.dry_run},
                              {"gaps", DescribeGaps(*feed.topic, partitions, faults, lost)}});
  if (skip.dry_run) return report;

  const int32_t count = fetcher.admin().Partitions(feed.topic->topic);
  std::vector<std::string> told;
  for (const Json& gap : report["gaps"].items()) told.push_back(gap["message"].text());
  TopicHealth health(engine, feed);
  const std::scoped_lock lock(engine.mutex);
  engine.ledger.database.Transaction([&] {
    if (!faults.empty()) MoveCursors(engine, feed, partitions, faults, count);
    for (const LostBatch& one : lost) {
      engine.ledger.batches.Restate(one.left, one.strays);
      // An approval's digest of the old bytes can no longer be met.
      engine.ledger.database.Execute("DELETE FROM owed WHERE sequence = ? AND delivered_records IS NULL",
                                     {one.left.sequence});
    }
    if (!lost.empty()) VoidPassesAndPromises(engine, feed.name);
    engine.Record({.feed = feed.name,
                   .type = "gap_skipped",
                   .actor = skip.by,
                   .message = fmt::format("{} goes on past a gap: {}. {}", feed.name, skip.reason,
                                          Shorten(Join(told, ". "), 2000)),
                   .detail = report});
    health.NoteContinuity(partitions, {});
  });
  return report;
}

}  // namespace weir::flow
