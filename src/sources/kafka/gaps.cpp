#include "sources/kafka/gaps.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "contain/apply.h"
#include "sources/kafka/health.h"

namespace weir::sources {
namespace {

using control::Batch;

constexpr int64_t kGapBatchesPerQuery = 1000;

struct LostBatch {
  Batch landed;
  Batch left;
  std::vector<detect::Stray> strays;
};

// The partition's batches after this one are needed by a product, an incident or inspection.
Sequence NeededAfter(const config::Options& options, control::Tables& tables, const std::string& feed,
                     int32_t partition) {
  Sequence after = tables.batches.End().sequence;
  for (const config::ProductOptions* product : options.Readers(feed))
    after = std::min(after, tables.products.Get(product->name).On(feed).At(partition));
  for (const control::Incident& incident : tables.incidents.Open(feed))
    after = std::min(after, Sequence{incident.began.value - 1});
  for (const Batch& waiting : tables.batches.Uninspected(feed, 1))
    after = std::min(after, Sequence{waiting.sequence.value - 1});
  return after;
}

bool CanBeOpened(log::Originals& originals, const Batch& batch) {
  try {
    originals.Open(batch);
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt) throw;
    return false;
  }
}

// What the catalogue is to say of a batch of which only `run` is left.
LostBatch WithOnly(control::Tables& tables, view::Views& views, log::Originals& originals, const Batch& batch,
                   std::string bytes) {
  const auto run = std::make_shared<const std::string>(std::move(bytes));
  LostBatch lost{batch, batch};
  Batch& left = lost.left;
  left.sha256 = Sha256Hex(*run);
  left.bytes = std::ssize(*run);
  left.offsets->messages = log::CountMessages(run);
  left.records = left.unreadable = 0;
  if (run->empty()) return lost;

  originals.topics().Remember(left, run);
  std::map<uint64_t, std::string> reasons;  // By line, which stays with its offset.
  for (const detect::Stray& stray : tables.batches.Strays(batch.sequence)) reasons[stray.line] = stray.reason;
  const std::unique_ptr<record::Reader> reader = views.Raw(left).Read();
  for (record::Record record; reader->Next(record);) {
    if (reasons.contains(record.line)) {
      lost.strays.push_back({record.index, record.line, reasons[record.line]});
    } else {
      ++(record.readable() ? left.records : left.unreadable);
    }
  }
  return lost;
}

void FindLostBatches(const Deps& deps, const config::FeedOptions& feed, log::TopicFetcher& fetcher,
                     const control::Partition& partition, bool replaced, std::vector<LostBatch>& lost) {
  const int64_t low = replaced ? 0 : fetcher.admin().Extent(feed.topic->topic, partition.number).low;
  for (Sequence after = NeededAfter(deps.options, deps.tables, feed.name, partition.number);;) {
    const std::vector<Batch> batches = deps.tables.batches.OfPartition(
        feed.name, partition.number, after, control::kEndOfLog, kGapBatchesPerQuery);
    if (batches.empty()) return;
    after = batches.back().sequence;
    for (const Batch& batch : batches) {
      if (!batch.in_topic || batch.archived || batch.offsets->messages == 0) continue;
      if (replaced || batch.sequence <= partition.since || batch.offsets->end <= low) {
        lost.push_back(WithOnly(deps.tables, deps.views, deps.originals, batch, {}));
      } else if (!CanBeOpened(deps.originals, batch)) {
        LostBatch one = WithOnly(deps.tables, deps.views, deps.originals, batch,
                                 std::move(fetcher.Fetch({*batch.offsets}).front()));
        // As many messages with another digest are other messages.
        lost.push_back(one.left.offsets->messages < batch.offsets->messages
                           ? one
                           : WithOnly(deps.tables, deps.views, deps.originals, batch, {}));
      }
    }
  }
}

Json DescribeGaps(const config::TopicOptions& topic, const std::vector<control::Partition>& partitions,
                  const std::map<int32_t, log::Discontinuity>& faults, const std::vector<LostBatch>& lost) {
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
                Count(span.messages, "message"), log::OffsetsInWords(span.first, span.end), number,
                topic.topic)}}));
    }
    const auto fault = faults.find(number);
    if (fault == faults.end()) continue;
    const log::Discontinuity& gap = fault->second;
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
void MoveCursors(control::Tables& tables, const config::FeedOptions& feed,
                 const std::vector<control::Partition>& examined,
                 const std::map<int32_t, log::Discontinuity>& faults, int32_t count) {
  std::vector<control::Partition> partitions = tables.partitions.Of(feed.name);
  for (const auto& [number, gap] : faults) {
    control::Partition& partition = partitions.at(number);
    if (partition.next != examined.at(number).next)
      Fail(ErrorCode::kBusy, "partition {} of {} has moved meanwhile, and nothing changed. Try again", number,
           feed.name);
    partition.topic = feed.topic->topic;
    partition.next = gap.resume;
    partition.fingerprint = {};
    if (gap.replaced) partition.since = tables.batches.End().sequence;
  }
  std::erase_if(partitions, [&](const control::Partition& one) { return one.number >= count; });
  tables.partitions.Restart(feed.name, partitions);
  for (const control::Partition& partition : partitions)
    tables.partitions.SetFingerprint(feed.name, partition.number, partition.fingerprint);
}

}  // namespace

Json SkipGaps(const Deps& deps, const GapSkip& skip) {
  const config::FeedOptions& feed = deps.options.Feed(skip.feed);
  if (!feed.topic) Fail(ErrorCode::kInvalid, "{} does not come from Kafka, so it has no gaps", feed.name);
  if (!skip.dry_run && Trim(skip.reason).empty())
    Fail(ErrorCode::kInvalid, "say why with --reason, for the audit trail; --dry-run shows what is lost");
  log::TopicFetcher fetcher(*feed.topic);
  const std::vector<control::Partition> partitions = deps.tables.partitions.Of(feed.name);
  const std::map<int32_t, log::Discontinuity> faults =
      log::FindDiscontinuities(fetcher, *feed.topic, partitions);
  std::vector<LostBatch> lost;
  for (const control::Partition& partition : partitions) {
    const bool replaced = faults.contains(partition.number) && faults.at(partition.number).replaced;
    FindLostBatches(deps, feed, fetcher, partition, replaced, lost);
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
  TopicHealth health(deps, feed);
  const std::scoped_lock lock(deps.locks.Feed(feed.name));
  deps.locks.Decide([&] {
    if (!faults.empty()) MoveCursors(deps.tables, feed, partitions, faults, count);
    for (const LostBatch& one : lost) {
      deps.tables.batches.Restate(one.left, one.strays);
      // An approval's digest of the old bytes can no longer be met.
      deps.tables.evidence.CancelPromisesOf(one.left.sequence);
    }
    if (!lost.empty()) contain::VoidPassesAndPromises(deps, feed.name);
    deps.tables.Record({.feed = feed.name,
                        .type = control::EventType::kGapSkipped,
                        .actor = skip.by,
                        .message = fmt::format("{} goes on past a gap: {}. {}", feed.name, skip.reason,
                                               Shorten(Join(told, ". "), 2000)),
                        .detail = control::details::Reply{report}});
    health.NoteContinuity(partitions, {});
  });
  return report;
}

}  // namespace weir::sources
