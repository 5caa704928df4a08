#include "upkeep/retention.h"

#include "base/error.h"
#include "base/text.h"
#include "upkeep/archiver.h"
#include "upkeep/backup.h"

namespace weir::upkeep {
namespace {

// Only whole segments go, so the last is closed once it holds this share of a limit.
constexpr int kSegmentsPerLimit = 4;

struct RetentionPin {
  Sequence sequence = control::kEndOfLog;
  std::string reason;
};

// The oldest batch that something still needs. A resend lands after its originals, so they stand for it.
RetentionPin OldestNeeded(const config::Options& options, control::Tables& tables) {
  RetentionPin pin;
  const auto need = [&](const std::vector<control::Batch>& batches, const std::string& who) {
    for (const control::Batch& batch : batches) {
      if (batch.expired || batch.from >= pin.sequence) continue;
      pin = {batch.from, fmt::format("{} needs {} of {}", who, batch.name, batch.feed)};
    }
  };
  const auto first_kept = [&](const std::string& feed, Sequence after) {
    return tables.batches.After(feed, std::max(after, tables.batches.LastExpired(feed)), control::kEndOfLog,
                                1);
  };
  for (const config::ProductOptions& product : options.products) {
    const control::Product position = tables.products.Get(product.name);
    for (const auto& [feed, use] : product.inputs)
      need(first_kept(feed, position.At(feed)), "product " + product.name);
    for (const control::Correction& correction : tables.corrections.Of(product.name))
      need(first_kept(correction.feed, {correction.from.value - 1}), "product " + product.name);
  }
  for (const control::Incident& incident : tables.incidents.Unresolved()) {
    need(first_kept(incident.feed, {incident.began.value - 1}), "incident " + incident.name());
  }
  for (const config::FeedOptions& feed : options.feeds)
    need(tables.batches.Uninspected(feed.name, 1), "inspection");
  return pin;
}

// Waiting for a bundle to fill is no reason to tell anybody.
RetentionPin OldestNotArchived(const contain::Deps& deps) {
  RetentionPin pin;
  if (!deps.options.archive) return pin;
  const Duration overdue = deps.options.archive->every + std::chrono::hours(1);
  for (const std::string& feed : deps.tables.batches.FeedNames()) {
    const std::optional<control::Batch> batch = OldestUnarchived(deps.tables, feed);
    if (!batch || batch->in_topic || batch->sequence >= pin.sequence) continue;
    const bool trouble = deps.clock.Now() - batch->arrived > overdue ||
                         !deps.tables.archive_objects.ProblemOf(feed).message.empty();
    pin = {batch->sequence, trouble ? fmt::format("the archive lacks {} of {}", batch->name, feed) : ""};
  }
  return pin;
}

void NoteBlockage(control::Tables& tables, const std::string& reason) {
  NoteCondition(
      tables, !reason.empty(),
      {.type = control::EventType::kRetentionBlocked,
       .message = fmt::format(
           "The log is past its retention limit and keeps growing, because {}. See `weir status`", reason)},
      {.type = control::EventType::kRetentionUnblocked,
       .message = "The log is within its retention limits again"});
}

// Or that of the next batch, if its row has been pruned.
Time ArrivalOf(const Clock& clock, control::Tables& tables, Sequence sequence) {
  const std::optional<control::Batch> batch = tables.batches.FirstFrom(sequence);
  return batch ? batch->arrived : clock.Now();
}

void SealIfLarge(const Clock& clock, control::Tables& tables, log::SegmentLog& log,
                 const RetentionOptions& options) {
  const log::SegmentInfo last = log.Segments().back();
  if (last.last < last.first) return;
  const Duration open_for = clock.Now() - ArrivalOf(clock, tables, last.first);
  if ((options.age && open_for >= *options.age / kSegmentsPerLimit) ||
      (options.size_bytes && last.bytes >= *options.size_bytes / kSegmentsPerLimit)) {
    log.Seal();
  }
}

void MarkExpired(FileSystem& files, const config::Options& options, control::Tables& tables,
                 const log::SegmentInfo& segment, Retained& retained) {
  retained.removed_batches += tables.retention.ExpireEmbedded(segment.first, segment.last);
  ForgetWhatExpired(files, options, tables, segment.last);
}

std::string Megabytes(uint64_t bytes) { return Count(static_cast<int64_t>(bytes / 1000000), "MB", "MB"); }

}  // namespace

void NoteCondition(control::Tables& tables, bool holds, const control::Event& starts,
                   const control::Event& ends) {
  const std::optional<control::Event> last = tables.events.LatestOf(starts.type, ends.type);
  if (holds != (last && last->type == starts.type)) tables.Record(holds ? starts : ends);
}

void ForgetWhatExpired(FileSystem& files, const config::Options& options, control::Tables& tables,
                       Sequence through) {
  tables.retention.DropStraysOfGone(through);
  const std::string programs = DirectoryName(options.state.programs(through));
  if (!files.Stat(programs)) return;
  for (const std::string& name : files.List(programs)) {
    const int64_t sequence = ParseInt(name).value_or(INT64_MAX);
    if (sequence <= through.value && !tables.retention.IsUnexpired({sequence}))
      RemoveTree(files, JoinPath(programs, name));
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

Retained ApplyRetention(const Deps& deps, const RetentionOptions& options) {
  Retained retained;
  if (!options.age && !options.size_bytes) {
    NoteBlockage(deps.tables, "");
    return retained;
  }
  const std::unique_ptr<FileLock> maintenance = TryMaintenanceLock(deps.files, deps.options.state);
  if (!maintenance) return retained;
  const std::scoped_lock lock(deps.locks.Retention());
  deps.locks.RequireInForce();
  std::vector<log::SegmentInfo> segments;
  deps.intake.WithLog([&](log::SegmentLog& log) {
    SealIfLarge(deps.clock, deps.tables, log, options);
    segments = log.Segments();
  });
  for (const log::SegmentInfo& segment : segments) retained.log_bytes += segment.bytes;

  const auto too_large = [&] { return options.size_bytes && retained.log_bytes > *options.size_bytes; };
  const RetentionPin pin = OldestNeeded(deps.options, deps.tables);
  const RetentionPin unarchived = OldestNotArchived(deps);
  segments.pop_back();
  for (const log::SegmentInfo& segment : segments) {
    const bool too_old =
        options.age && deps.clock.Now() - ArrivalOf(deps.clock, deps.tables, segment.last) >= *options.age;
    const bool in_use = deps.tables.retention.AnyEmbedded(segment.first, segment.last);
    if (in_use && !too_old && !too_large()) break;
    if (in_use && segment.last >= std::min(pin.sequence, unarchived.sequence)) {
      retained.blocked_by = segment.last >= pin.sequence ? pin.reason : unarchived.reason;
      break;
    }
    MarkExpired(deps.files, deps.options, deps.tables, segment,
                retained);  // First, so that the catalogue never points at nothing.
    deps.intake.WithLog([&](log::SegmentLog& log) { log.DropBefore(segment.number + 1); });
    retained.log_bytes -= segment.bytes;
    retained.removed_bytes += segment.bytes;
  }

  if (retained.removed_batches > 0) {
    deps.tables.Record(
        {.type = control::EventType::kExpired,
         .message = "Retention removed " + Count(retained.removed_batches, "batch", "batches"),
         .detail = control::details::Expiry{retained.removed_batches, retained.removed_bytes}});
  }
  NoteBlockage(deps.tables, retained.blocked_by);
  return retained;
}

void CheckDisk(FileSystem& files, const config::Options& config, control::Tables& tables,
               const RetentionOptions& options) {
  const DiskSpace space = files.Space(config.state.root);
  const control::details::Disk detail{space.free_bytes, space.total_bytes};
  NoteCondition(
      tables,
      static_cast<double>(space.free_bytes) < options.warn_below * static_cast<double>(space.total_bytes),
      {.type = control::EventType::kDiskLow,
       .message = fmt::format(
           "The disk of {} has {} free of {}, and once it is full Weir refuses new data. Free some "
           "space, or set `retention:`",
           config.state.root, Megabytes(space.free_bytes), Megabytes(space.total_bytes)),
       .detail = detail},
      {.type = control::EventType::kDiskRecovered,
       .message = fmt::format("The disk of {} has room again: {} free", config.state.root,
                              Megabytes(space.free_bytes)),
       .detail = detail});
}

}  // namespace weir::upkeep
