#include "upkeep/archiver.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/text.h"
#include "cluster/placement.h"
#include "config/topic_options.h"
#include "contain/containment.h"
#include "log/archive/archive_log.h"
#include "log/archive/catalogue.h"
#include "record/batch_files.h"
#include "time/schedule.h"
#include "upkeep/retention.h"

namespace weir::upkeep {
namespace {

constexpr int64_t kBundleBytes = 16 << 20;
constexpr int64_t kBundleBatches = 2000;
constexpr Duration kBetweenArchiveFailures = std::chrono::seconds(10);
constexpr const char* kArchiveMarker = "_weir-archive.json";

// Whether the prefix has this installation's marker. Keys hold sequences, which another one repeats.
bool HasArchiveMarker(const net::Bucket& bucket, control::ArchiveObjects& objects) {
  const std::string url = bucket.UrlOf(kArchiveMarker);
  Json marker;
  try {
    marker = Json::Parse(ReadAll(*bucket.Get(kArchiveMarker)));
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInvalid) Fail(ErrorCode::kCorrupt, "{} is not as Weir wrote it", url);
    if (error.code() != ErrorCode::kNotFound) throw;
    const int64_t written = objects.Written().objects;
    if (written == 0) return false;
    Fail(ErrorCode::kCorrupt,
         "{} is missing, though Weir has archived {}. If the archive has moved, copy all of it here; if not, "
         "correct `archive:`. To go on without those objects, write that file with {}",
         url, Count(written, "object"),
         Json::Object({{"version", log::kArchiveVersion}, {"id", objects.Identity()}}).Dump());
  }
  log::RequireArchiveVersion(marker, url);
  if (marker["id"].text() == objects.Identity()) return true;
  Fail(ErrorCode::kInvalid,
       "{} is the archive of another Weir, or of an earlier state folder, and would be overwritten. Give "
       "`archive:` a prefix of its own",
       bucket.location().url());
}

std::optional<control::ArchiveObject> PlanArchiveObject(const contain::Deps& deps,
                                                        control::ArchiveObjects& objects,
                                                        const std::string& feed, bool flush) {
  const Sequence after = objects.PlannedThrough(feed);
  std::vector<control::WaitingBatch> waiting = deps.tables.retention.WaitingAfter(feed, after, 1);
  if (waiting.empty()) return std::nullopt;
  const control::Batch first = deps.tables.batches.Get(waiting[0].sequence);
  if (first.in_topic && deps.options.FindFeed(feed) == nullptr) return std::nullopt;
  control::ArchiveObject object{
      feed, first.sequence, first.sequence, first.stream, FormatDate(first.arrived), first.name};
  if (!first.stream) {
    if (const std::optional<Time> date = record::DateInName(first.name)) object.day = FormatDate(*date);
    return object;
  }

  waiting = deps.tables.retention.WaitingAfter(feed, after, kBundleBatches + 1);
  int64_t bytes = 0;
  int64_t count = 0;
  for (const control::WaitingBatch& batch : waiting) {
    bytes += batch.bytes;
    const bool fits = count == 0 || (bytes <= kBundleBytes && count < kBundleBatches);
    if (!fits || !batch.stream || FormatDate(batch.arrived) != object.day) break;
    object.last = batch.sequence;
    ++count;
  }
  const Duration every = deps.options.archive->every;
  const bool may_grow = count == std::ssize(waiting) && bytes < kBundleBytes;
  if (may_grow && !flush && IsStillWaiting(deps.clock.Now(), first.arrived + every, every))
    return std::nullopt;
  object.name = fmt::format("{:012}.jsonl.gz", object.last.value);
  return object;
}

// What goes into an object, and what the broker dropped before it could.
struct ObjectContent {
  std::string lines;
  std::vector<Sequence> added;
  std::vector<std::string> lost;
  bool from_topic = false;
};

ObjectContent GatherBundle(control::Tables& tables, log::Originals& originals,
                           const control::ArchiveObject& object, const ArchiveReplacements& replacements) {
  ObjectContent content;
  for (const Sequence sequence : tables.retention.Between(object.feed, object.first, object.last)) {
    const control::Batch batch = tables.batches.Get(sequence);
    if (!batch.archived && (batch.expired || object.revisions > 0)) continue;
    content.from_topic |= batch.in_topic;
    std::string bytes;
    if (const auto replacement = replacements.find(batch.sequence); replacement != replacements.end()) {
      bytes = ReadAll(*replacement->second->Open());
    } else {
      try {
        bytes = ReadAll(*originals.Open(batch));
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kCorrupt || !batch.in_topic || batch.archived) throw;
        content.lost.push_back(batch.name);
        continue;
      }
      if (Sha256Hex(bytes) != batch.sha256)
        Fail(ErrorCode::kCorrupt, "batch {} of {} does not match its SHA-256", batch.name, batch.feed);
    }
    content.lines += log::BundleLines(batch, bytes);
    if (!batch.archived) content.added.push_back(batch.sequence);
  }
  return content;
}

int64_t PutArchivedFile(control::Tables& tables, log::Originals& originals, const net::Bucket& bucket,
                        const control::ArchiveObject& object, const ArchiveReplacements& replacements) {
  const control::Batch batch = tables.batches.Get(object.first);
  const auto replacement = replacements.find(batch.sequence);
  const auto open = [&] {
    return replacement == replacements.end() ? originals.Open(batch) : replacement->second->Open();
  };
  net::BucketObject file{
      .key = object.key(), .bytes = static_cast<uint64_t>(batch.bytes), .sha256 = batch.sha256};
  if (replacement != replacements.end()) {
    Sha256 digest;
    file.bytes = Copy(*open(), digest);
    file.sha256 = digest.Finish();
  }
  bucket.Put(file, [&](ByteSink& out) { Copy(*open(), out); });
  return static_cast<int64_t>(file.bytes);
}

void DeleteStaleRevision(const net::Bucket& bucket, control::ArchiveObjects& objects,
                         control::ArchiveObject& object) {
  if (!object.stale) return;
  bucket.Delete(object.Key(object.revisions - 1));
  object.stale = false;
  objects.Save(object);
}

void NoteArchiveGap(const contain::Deps& deps, const std::string& feed, const ObjectContent& content) {
  if (!content.from_topic) return;
  detect::Finding finding{.kind = detect::Kind::kSourceFailed,
                          .severity = detect::Severity::kWarning,
                          .subject = "archive",
                          .message = "The archive gets all of the topic again; what it missed stays missing"};
  if (content.lost.empty()) return contain::Withdraw(deps, feed, finding);
  finding.message = fmt::format("Kafka dropped {} before the archive had a copy, from {} through {}",
                                Count(std::ssize(content.lost), "batch", "batches"), content.lost.front(),
                                content.lost.back());
  contain::Raise(deps, feed, finding);
}

void NoteArchiveHealth(const Clock& clock, control::Tables& tables, control::ArchiveObjects& objects,
                       const std::string& feed, const std::string& failure) {
  tables.database.Transaction([&] {
    objects.SetProblem(feed, {failure, clock.Now()});
    const std::string problem = objects.AnyProblem().message;
    NoteCondition(
        tables, !problem.empty(),
        {.type = control::EventType::kArchiveFailed,
         .message = fmt::format("Archiving failed, and retention keeps what is not archived: {}", problem)},
        {.type = control::EventType::kArchiveRecovered, .message = "Archiving works again"});
  });
}

}  // namespace

void WriteArchiveObject(const Deps& deps, control::ArchiveObject object,
                        const ArchiveReplacements& replacements, const std::function<void()>& on_commit,
                        const std::atomic<bool>* stop) {
  const net::Bucket bucket(deps.options.archive->location, stop);
  control::ArchiveObjects& objects = deps.tables.archive_objects;
  DeleteStaleRevision(bucket, objects, object);
  if (!object.due) return;
  if (!object.bundle && !deps.tables.batches.Get(object.first).readable()) {
    objects.Forget(object);  // Retention removed it while the configuration had no archive.
    return;
  }

  const ObjectContent content = object.bundle
                                    ? GatherBundle(deps.tables, deps.originals, object, replacements)
                                    : ObjectContent{.added = {object.first}};
  object.stale = ++object.revisions > 1;
  object.due = false;
  if (object.bundle) {
    const std::string packed = log::Gzip(content.lines);
    bucket.Put(object.key(), packed);
    object.bytes = std::ssize(packed);
  } else {
    object.bytes = PutArchivedFile(deps.tables, deps.originals, bucket, object, replacements);
  }
  if (object.bundle && object.revisions == 1) NoteArchiveGap(deps, object.feed, content);
  deps.tables.database.Transaction([&] {
    objects.Save(object);
    for (const Sequence batch : content.added) deps.tables.batches.SetArchived(batch);
    if (on_commit) on_commit();
  });
  DeleteStaleRevision(bucket, objects, object);
}

void ArchiveFeed(const Deps& deps, const std::string& feed, const ArchiverOptions& options) {
  control::ArchiveObjects& objects = deps.tables.archive_objects;
  const net::Bucket bucket(deps.options.archive->location, options.stop);
  bool claimed = false;
  const auto write = [&](const control::ArchiveObject& object) {
    if (!std::exchange(claimed, true) && !HasArchiveMarker(bucket, objects))
      bucket.Put(kArchiveMarker,
                 Json::Object({{"version", log::kArchiveVersion}, {"id", objects.Identity()}}).Dump());
    objects.Save(object);
    WriteArchiveObject(deps, object, {}, nullptr, options.stop);
  };
  for (const control::ArchiveObject& object : objects.Unfinished(feed)) write(object);
  const Sequence end =
      deps.tables.batches.End().sequence;  // So that a busy feed lets the others have a turn.
  while (options.stop == nullptr || !*options.stop) {
    const std::optional<control::ArchiveObject> object =
        PlanArchiveObject(deps, objects, feed, options.flush);
    if (!object || object->first > end) return;
    write(*object);
  }
}

std::string RunArchiver(const Deps& deps, const ArchiverOptions& options) {
  if (!deps.options.archive) return "";
  control::ArchiveObjects& objects = deps.tables.archive_objects;
  std::string latest;
  for (const std::string& feed : deps.tables.batches.FeedNames()) {
    const config::FeedOptions* configured = deps.options.FindFeed(feed);
    const bool in_topic = configured != nullptr && config::IsLoggedInKafka(*configured);
    if (!in_topic && !cluster::KeepsLog(deps.files, deps.options.state, deps.tables)) continue;
    const std::unique_lock lock(deps.locks.Archive(feed), std::try_to_lock);
    if (!lock) continue;
    const control::ArchiveObjects::Problem before = objects.ProblemOf(feed);
    const Time retry_at = before.at + kBetweenArchiveFailures;
    if (!options.flush && IsStillWaiting(deps.clock.Now(), retry_at, kBetweenArchiveFailures)) continue;
    std::string failure;
    try {
      ArchiveFeed(deps, feed, {options.flush || !before.message.empty(), options.stop});
      log::FoldCatalogue(deps.options, deps.tables, deps.locks, feed, options.stop);
    } catch (const Error& error) {
      latest = failure = error.what();
    }
    if (options.stop != nullptr && *options.stop) return "";
    if (!failure.empty() || !before.message.empty())
      NoteArchiveHealth(deps.clock, deps.tables, objects, feed, failure);
  }
  return latest;
}

std::optional<control::Batch> OldestUnarchived(control::Tables& tables, const std::string& feed) {
  control::ArchiveObjects& objects = tables.archive_objects;
  // Read first: an object that is planned meanwhile is then seen as due, or has been written.
  const Sequence planned = objects.PlannedThrough(feed);
  for (const control::ArchiveObject& object : objects.Unfinished(feed)) {
    if (object.due) return tables.batches.FirstFrom(object.first);
  }
  const std::vector<control::WaitingBatch> waiting = tables.retention.WaitingAfter(feed, planned, 1);
  return waiting.empty() ? std::nullopt : std::optional(tables.batches.Get(waiting[0].sequence));
}

Json ArchiveReport(const config::Options& options, control::Tables& tables) {
  if (!options.archive) return nullptr;
  control::ArchiveObjects& objects = tables.archive_objects;
  int64_t waiting = 0;
  std::optional<Time> oldest;
  for (const std::string& feed : tables.batches.FeedNames()) {
    const std::optional<control::Batch> first = OldestUnarchived(tables, feed);
    if (!first) continue;
    oldest = std::min(oldest.value_or(first->arrived), first->arrived);
    waiting += tables.retention.CountUnarchived(feed, first->sequence);
  }
  const control::ArchiveObjects::Totals written = objects.Written();
  const std::string problem = objects.AnyProblem().message;
  return Json::Object({{"url", options.archive->location.url()},
                       {"objects", written.objects},
                       {"bytes", written.bytes},
                       {"waiting", waiting},
                       {"oldest_waiting", oldest ? Json(FormatTime(*oldest)) : Json()},
                       {"error", problem.empty() ? Json() : Json(problem)}});
}

std::string CheckArchive(const config::Options& options, control::Tables& tables) {
  control::ArchiveObjects& objects = tables.archive_objects;
  const net::Bucket bucket(options.archive->location);
  HasArchiveMarker(bucket, objects);
  const std::string found = bucket.TryWriting();
  if (const std::string problem = objects.AnyProblem().message; !problem.empty())
    Fail(ErrorCode::kUnavailable, "its last attempt failed: {}", problem);
  return fmt::format("{}, and Weir has archived {} there", found, Count(objects.Written().objects, "object"));
}

}  // namespace weir::upkeep
