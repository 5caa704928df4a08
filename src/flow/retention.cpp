#include "flow/retention.h"

#include "base/error.h"
#include "base/text.h"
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

// Writes `starts` when a condition begins and `ends` when it is over, once each.
void NoteCondition(Engine& engine, bool holds, const control::Event& starts, const control::Event& ends) {
  const std::string last =
      engine.ledger.database
          .QueryValue(
              "SELECT type FROM events WHERE incident = 0 AND type IN (?, ?) ORDER BY id DESC LIMIT 1",
              {starts.type, ends.type})
          .text();
  if (holds != (last == starts.type)) engine.Record(holds ? starts : ends);
}

void NoteBlockage(Engine& engine, const std::string& reason) {
  NoteCondition(
      engine, !reason.empty(),
      {.type = "retention_blocked",
       .message = fmt::format(
           "The log is past its retention limit and keeps growing, because {}. See `weir status`", reason)},
      {.type = "retention_unblocked", .message = "The log is within its retention limits again"});
}

void SealIfLarge(Engine& engine, log::Log& log, const RetentionOptions& options) {
  const log::SegmentInfo last = log.Segments().back();
  if (last.last < last.first) return;
  const Duration open_for = engine.clock.Now() - engine.ledger.batches.Get(last.first).arrived;
  if ((options.age && open_for >= *options.age / kSegmentsPerLimit) ||
      (options.size_bytes && last.bytes >= *options.size_bytes / kSegmentsPerLimit)) {
    log.Seal();
  }
}

void MarkExpired(Engine& engine, const log::SegmentInfo& segment, Retained& retained) {
  store::Database& database = engine.ledger.database;
  database.Transaction([&] {
    retained.removed_batches +=
        database.Execute("UPDATE batches SET expired = 1 WHERE sequence BETWEEN ? AND ? AND expired = 0",
                         {segment.first, segment.last});
    database.Execute("DELETE FROM strays WHERE sequence BETWEEN ? AND ?", {segment.first, segment.last});
  });
  const std::string programs = DirectoryName(engine.folder.programs(segment.first));
  if (!engine.files.Stat(programs)) return;
  for (const std::string& name : engine.files.List(programs)) {
    if (ParseInt(name).value_or(INT64_MAX) <= segment.last.value)
      RemoveTree(engine.files, JoinPath(programs, name));
  }
}

std::string Megabytes(uint64_t bytes) { return Count(static_cast<int64_t>(bytes / 1000000), "MB", "MB"); }

}  // namespace

RetentionOptions ParseRetentionOptions(const Setting& retention) {
  retention.AllowKeys({"age", "size", "warn_below"});
  RetentionOptions options;
  if (retention["age"]) options.age = retention["age"].AsDuration();
  if (retention["size"]) options.size_bytes = retention["size"].AsBytes();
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
  segments.pop_back();
  for (const log::SegmentInfo& segment : segments) {
    const control::Batch newest = engine.ledger.batches.Get(segment.last);
    const bool too_old = options.age && engine.clock.Now() - newest.arrived >= *options.age;
    if (!newest.expired && !too_old && !too_large()) break;
    if (segment.last >= pin.sequence) {
      retained.blocked_by = pin.reason;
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
