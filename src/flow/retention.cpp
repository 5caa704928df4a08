#include "flow/retention.h"

#include "base/error.h"
#include "base/text.h"
#include "flow/archive/archive.h"
#include "flow/archive/archiver.h"
#include "flow/backup.h"

namespace weir::flow {
namespace {

// Only whole segments go, so the last is closed once it holds this share of a limit.
constexpr int kSegmentsPerLimit = 4;

struct RetentionPin {
  Sequence sequence = control::kEndOfLog;
  std::string reason;
};

// The oldest batch that something still needs. A resend lands after its originals, so they stand for it.
RetentionPin OldestNeeded(Engine& engine) {
  control::Ledger& ledger = engine.ledger;
  RetentionPin pin;
  const auto need = [&](const std::vector<control::Batch>& batches, const std::string& who) {
    for (const control::Batch& batch : batches) {
      if (batch.expired || batch.from >= pin.sequence) continue;
      pin = {batch.from, fmt::format("{} needs {} of {}", who, batch.name, batch.feed)};
    }
  };
  const auto first_kept = [&](const std::string& feed, Sequence after) {
    return ledger.batches.After(feed, std::max(after, ledger.batches.LastExpired(feed)), control::kEndOfLog,
                                1);
  };
  for (const ProductOptions& product : engine.options.products) {
    const control::Product position = ledger.products.Get(product.name);
    for (const auto& [feed, use] : product.inputs)
      need(first_kept(feed, position.At(feed)), "product " + product.name);
  }
  for (const control::Incident& incident : ledger.incidents.Unresolved()) {
    need(first_kept(incident.feed, {incident.began.value - 1}), "incident " + incident.name());
  }
  for (const FeedOptions& feed : engine.options.feeds)
    need(ledger.batches.Uninspected(feed.name, 1), "inspection");
  return pin;
}

// Waiting for a bundle to fill is no reason to tell anybody.
RetentionPin OldestNotArchived(Engine& engine) {
  RetentionPin pin;
  if (!engine.options.archive) return pin;
  const Duration overdue = engine.options.archive->every() + std::chrono::hours(1);
  for (const std::string& feed : CataloguedFeeds(engine)) {
    const std::optional<control::Batch> batch = OldestUnarchived(engine, feed);
    if (!batch || batch->in_topic || batch->sequence >= pin.sequence) continue;
    const bool trouble = engine.clock.Now() - batch->arrived > overdue ||
                         !ArchiveObjects(engine.ledger.database).ProblemOf(feed).message.empty();
    pin = {batch->sequence, trouble ? fmt::format("the archive lacks {} of {}", batch->name, feed) : ""};
  }
  return pin;
}

void NoteBlockage(Engine& engine, const std::string& reason) {
  NoteCondition(
      engine, !reason.empty(),
      {.type = "retention_blocked",
       .message = fmt::format(
           "The log is past its retention limit and keeps growing, because {}. See `weir status`", reason)},
      {.type = "retention_unblocked", .message = "The log is within its retention limits again"});
}

// Or that of the next batch, if its row has been pruned.
Time ArrivalOf(Engine& engine, Sequence sequence) {
  const std::optional<control::Batch> batch = engine.ledger.batches.FirstFrom(sequence);
  return batch ? batch->arrived : engine.clock.Now();
}

// A batch whose log is its topic only keeps its place in a segment, and outlives that.
bool HoldsBatches(Engine& engine, const log::SegmentInfo& segment) {
  return !engine.ledger.database
              .Query(
                  "SELECT 1 FROM batches WHERE sequence BETWEEN ? AND ? AND expired = 0 AND in_topic = 0 "
                  "LIMIT 1",
                  {segment.first, segment.last})
              .empty();
}

void SealIfLarge(Engine& engine, log::Log& log, const RetentionOptions& options) {
  const log::SegmentInfo last = log.Segments().back();
  if (last.last < last.first) return;
  const Duration open_for = engine.clock.Now() - ArrivalOf(engine, last.first);
  if ((options.age && open_for >= *options.age / kSegmentsPerLimit) ||
      (options.size_bytes && last.bytes >= *options.size_bytes / kSegmentsPerLimit)) {
    log.Seal();
  }
}

void MarkExpired(Engine& engine, const log::SegmentInfo& segment, Retained& retained) {
  retained.removed_batches += engine.ledger.database.Execute(
      "UPDATE batches SET expired = 1 WHERE sequence BETWEEN ? AND ? AND expired = 0 AND in_topic = 0",
      {segment.first, segment.last});
  ForgetWhatExpired(engine, segment.last);
}

std::string Megabytes(uint64_t bytes) { return Count(static_cast<int64_t>(bytes / 1000000), "MB", "MB"); }

}  // namespace

void NoteCondition(Engine& engine, bool holds, const control::Event& starts, const control::Event& ends) {
  const std::string last =
      engine.ledger.database
          .QueryValue(
              "SELECT type FROM events WHERE incident = 0 AND type IN (?, ?) ORDER BY id DESC LIMIT 1",
              {starts.type, ends.type})
          .text();
  if (holds != (last == starts.type)) engine.Record(holds ? starts : ends);
}

void ForgetWhatExpired(Engine& engine, Sequence through) {
  store::Database& database = engine.ledger.database;
  // A replay from the archive has to set the same records aside.
  database.Execute(
      "DELETE FROM strays WHERE sequence <= ? AND EXISTS (SELECT 1 FROM batches WHERE batches.sequence = "
      "strays.sequence AND expired = 1 AND archived = 0)",
      {through});
  const std::string programs = DirectoryName(engine.folder.programs(through));
  if (!engine.files.Stat(programs)) return;
  for (const std::string& name : engine.files.List(programs)) {
    const int64_t sequence = ParseInt(name).value_or(INT64_MAX);
    if (sequence <= through.value &&
        database.Query("SELECT 1 FROM batches WHERE sequence = ? AND expired = 0", {sequence}).empty())
      RemoveTree(engine.files, JoinPath(programs, name));
  }
}

std::vector<std::string> CataloguedFeeds(Engine& engine) {
  std::vector<std::string> feeds;
  for (std::string feed;; feeds.push_back(feed)) {
    feed = engine.ledger.database.QueryValue("SELECT min(feed) FROM batches WHERE feed > ?", {feed}).text();
    if (feed.empty()) return feeds;
  }
}

RetentionOptions ParseRetentionOptions(const Setting& retention) {
  retention.AllowKeys({"age", "size", "keys", "warn_below"});
  RetentionOptions options;
  if (retention["age"]) options.age = AsDuration(retention["age"]);
  if (retention["size"]) options.size_bytes = retention["size"].AsBytes();
  if (retention["keys"]) options.keys = AsDuration(retention["keys"]);
  if (retention["warn_below"]) options.warn_below = retention["warn_below"].AsFraction();
  return options;
}

Retained ApplyRetention(Engine& engine, const RetentionOptions& options) {
  Retained retained;
  if (!options.age && !options.size_bytes) {
    NoteBlockage(engine, "");
    return retained;
  }
  const std::unique_ptr<FileLock> maintenance = TryMaintenanceLock(engine.files, engine.folder);
  if (!maintenance) return retained;
  const std::scoped_lock lock(engine.mutex);  // No replay can move a checkpoint back meanwhile.
  std::vector<log::SegmentInfo> segments;
  engine.intake.WithLog([&](log::Log& log) {
    SealIfLarge(engine, log, options);
    segments = log.Segments();
  });
  for (const log::SegmentInfo& segment : segments) retained.log_bytes += segment.bytes;

  const auto too_large = [&] { return options.size_bytes && retained.log_bytes > *options.size_bytes; };
  const RetentionPin pin = OldestNeeded(engine);
  const RetentionPin unarchived = OldestNotArchived(engine);
  segments.pop_back();
  for (const log::SegmentInfo& segment : segments) {
    const bool too_old = options.age && engine.clock.Now() - ArrivalOf(engine, segment.last) >= *options.age;
    const bool in_use = HoldsBatches(engine, segment);
    if (in_use && !too_old && !too_large()) break;
    if (in_use && segment.last >= std::min(pin.sequence, unarchived.sequence)) {
      retained.blocked_by = segment.last >= pin.sequence ? pin.reason : unarchived.reason;
      break;
    }
    MarkExpired(engine, segment, retained);  // First, so that the catalogue never points at nothing.
    engine.intake.WithLog([&](log::Log& log) { log.DropBefore(segment.number + 1); });
    retained.log_bytes -= segment.bytes;
    retained.removed_bytes += segment.bytes;
  }

  if (retained.removed_batches > 0) {
    engine.Record(
        {.type = "expired",
         .message = "Retention removed " + Count(retained.removed_batches, "batch", "batches"),
         .detail = Json::Object({{"batches", retained.removed_batches}, {"bytes", retained.removed_bytes}})});
  }
  NoteBlockage(engine, retained.blocked_by);
  return retained;
}

void WatchDisk(Engine& engine, const RetentionOptions& options) {
  const DiskSpace space = engine.files.Space(engine.folder.root);
  const Json detail = Json::Object({{"free_bytes", space.free_bytes}, {"total_bytes", space.total_bytes}});
  NoteCondition(
      engine,
      static_cast<double>(space.free_bytes) < options.warn_below * static_cast<double>(space.total_bytes),
      {.type = "disk_low",
       .message = fmt::format(
           "The disk of {} has {} free of {}, and once it is full Weir refuses new data. Free some "
           "space, or set `retention:`",
           engine.folder.root, Megabytes(space.free_bytes), Megabytes(space.total_bytes)),
       .detail = detail},
      {.type = "disk_recovered",
       .message = fmt::format("The disk of {} has room again: {} free", engine.folder.root,
                              Megabytes(space.free_bytes)),
       .detail = detail});
}

}  // namespace weir::flow
