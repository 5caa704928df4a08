#include "upkeep/backup.h"

#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "control/tables.h"
#include "log/embedded/segment_log.h"
#include "upkeep/later_acts.h"
#include "upkeep/mend.h"

namespace weir::upkeep {
namespace {

constexpr int64_t kBackupVersion = 1;
constexpr std::string_view kBackupManifest =
    "backup.json";  // Written last, so a backup that has it is whole.
constexpr std::string_view kBackupList = "backups.json";

// More than any feed sustains, so that a restored log never repeats a sequence of its original.
constexpr int64_t kSequencesSkippedPerSecond = 10'000;
constexpr int64_t kMostSequencesSkipped = 10'000'000'000;

void RememberBackups(FileSystem& files, const config::StateFolder& state, const Json& backups) {
  WriteVersioned(files, JoinPath(state.root, kBackupList), Json::Object({{"backups", backups}}));
}

// Skips what a running writer removes meanwhile, which is only ever scratch.
void CopyTree(FileSystem& files, const std::string& from, const std::string& to) {
  try {
    if (files.Stat(from).value_or(FileInfo()).is_directory) {
      MakeDirectories(files, to);
      for (const std::string& name : files.List(from))
        CopyTree(files, JoinPath(from, name), JoinPath(to, name));
      files.SyncDirectory(to);
      return;
    }
    const std::unique_ptr<ByteSource> source = OpenSource(files, from);
    FileSink copy(files, to);
    Copy(*source, copy);
    copy.Close();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
  }
}

void RequireDigest(FileSystem& files, const config::StateFolder& folder, const control::Batch& batch) {
  if (Sha256Hex(*log::ReadEntry(files, folder.log(), batch.sequence, batch.location)) == batch.sha256) return;
  Fail(ErrorCode::kCorrupt, "batch {} of {} in {} does not match its digest", batch.name, batch.feed,
       folder.log());
}

// Copies what the control state in `to` refers to, and reads every batch back against its digest.
Json CopyAndCheckData(FileSystem& files, const config::StateFolder& from, const config::StateFolder& to,
                      control::Tables& tables) {
  log::CopyLog(files, from.log(), to.log(), tables.batches.EmbeddedEnd());
  CopyTree(files, DirectoryName(from.programs({})), DirectoryName(to.programs({})));
  int64_t batches = 0;
  int64_t bytes = 0;
  for (Sequence at;; ++batches) {
    at = tables.retention.NextEmbedded(at);
    if (!at) return Json::Object({{"batches", batches}, {"bytes", bytes}});
    const control::Batch batch = tables.batches.Get(at);
    try {
      RequireDigest(files, to, batch);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCorrupt) throw;
      if (IsReplaced(tables.batches, batch)) continue;
      RequireDigest(files, from, batch);  // If the original is at fault, that is the file to name.
      throw;
    }
    bytes += batch.bytes;
  }
}

// Lets `fill` build a folder under another name, and moves it to `path` once it is whole. A `path` that
// exists may be a mount point, which nothing can be renamed onto, so it is filled from inside.
void BuildFolder(FileSystem& files, const std::string& path,
                 const std::function<void(const config::StateFolder&)>& fill) {
  const bool exists = files.Stat(path).has_value();
  const config::StateFolder partial{
      fmt::format("{}{}.partial-{}", path, exists ? "/" : "", ToHex(RandomBytes(4)))};
  MakeDirectories(files, partial.root);
  try {
    files.MakePrivate(exists ? path : partial.root);
    fill(partial);
    files.SyncDirectory(partial.root);
    if (!exists) files.Rename(partial.root, path);
  } catch (...) {
    RemoveTree(files, partial.root);
    throw;
  }
  if (exists) {
    std::vector<std::string> names = files.List(partial.root);
    std::ranges::partition(names, [](const std::string& name) { return name != kBackupManifest; });
    for (const std::string& name : names) {
      files.Rename(JoinPath(partial.root, name), JoinPath(path, name));
      files.SyncDirectory(path);
    }
    files.Remove(partial.root);
  }
  files.SyncDirectory(exists ? path : DirectoryName(path));
}

bool IsMissingOrEmpty(FileSystem& files, const std::string& path) {
  const std::optional<FileInfo> info = files.Stat(path);
  if (!info || !info->is_directory) return !info;
  return std::ranges::all_of(files.List(path), [](const std::string& name) { return name == "lost+found"; });
}

// The folder that has had every note for this backup: the one where it was taken, if it is still there.
std::optional<std::string> FindOriginal(FileSystem& files, const Json& manifest) {
  const std::string& path = manifest["backups"].items().back()["path"].text();
  try {
    if (ReadVersioned(files, JoinPath(path, kBackupManifest)) == manifest && IsOriginal(files, path))
      return path;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): out of reach is as good as gone.
  }
  return {};
}

void RefuseErasedRecords(const std::string& backup, const Json& manifest, const LaterActs& later,
                         bool knows_all) {
  if (!later.erasures.empty()) {
    Fail(ErrorCode::kRefused,
         "{} has records that were erased since: {}. Use a later backup, or add --with-erased and erase them "
         "again before anything is delivered",
         backup, Join(later.erasures, "; "));
  }
  if (knows_all) return;
  Fail(ErrorCode::kRefused,
       "{} is a copy, has been moved, or is from an earlier release, so it cannot tell what was erased or "
       "revoked after {}. Add --with-erased, and repeat any such erasure before anything is delivered. Its "
       "tokens are revoked unless you also add --with-tokens",
       backup, manifest["at"].text());
}

// Returns their names.
std::vector<std::string> RevokeTokens(control::Tables& tables, const LaterActs& later, bool all, Time now) {
  std::vector<std::string> revoked;
  for (const control::Token& token : tables.tokens.List()) {
    const bool known = std::ranges::count(later.revoked_tokens, token.name) != 0;
    if ((!known && !all) || !tables.tokens.Revoke(token.name, now)) continue;
    revoked.push_back(token.name);
    tables.Record({.type = control::EventType::kTokenRevoked,
                   .message = fmt::format("Revoked the token {}{}", token.name,
                                          known ? " again" : ", since the backup cannot tell if it was")});
  }
  return revoked;
}

}  // namespace

Json ReadVersioned(FileSystem& files, const std::string& path) {
  Json json = Json::Parse(ReadFile(files, path));
  if (json["version"].IntOr(0) != kBackupVersion) {
    Fail(ErrorCode::kCorrupt, "{} has format {}, and this Weir reads format {}; upgrade Weir", path,
         json["version"].Dump(), kBackupVersion);
  }
  return json;
}

void WriteVersioned(FileSystem& files, const std::string& path, const Json& members) {
  Json json = Json::Object({{"version", kBackupVersion}});
  for (const auto& [key, value] : members.members()) json.Set(key, value);
  WriteFile(files, path, json.Pretty());
}

std::unique_ptr<FileLock> TryMaintenanceLock(FileSystem& files, const config::StateFolder& folder) {
  return files.TryLock(JoinPath(folder.root, "maintenance.lock"));
}

std::unique_ptr<FileLock> TakeMaintenanceLock(FileSystem& files, const config::StateFolder& folder) {
  for (int attempt = 0; attempt < 100; ++attempt) {  // Retention has it for a moment now and then.
    if (auto lock = TryMaintenanceLock(files, folder)) return lock;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  Fail(ErrorCode::kBusy, "a backup or an erasure of {} is running; try again when it has ended", folder.root);
}

Json KnownBackups(FileSystem& files, const config::StateFolder& state) {
  const std::string path = JoinPath(state.root, kBackupList);
  return files.Stat(path) ? ReadVersioned(files, path)["backups"] : Json::Array();
}

Json BackUp(const config::StateFolder& state, const std::string& target, Time now) {
  FileSystem& files = SystemFiles();
  if (!files.Stat(state.database()))
    Fail(ErrorCode::kNotFound, "{} holds no state yet, so there is nothing to back up", state.root);
  if (!IsMissingOrEmpty(files, target))
    Fail(ErrorCode::kInvalid, "{} exists already; name a new folder for each backup", target);
  if (target.starts_with(state.root + "/"))
    Fail(ErrorCode::kInvalid, "{} is inside the state folder; name a folder elsewhere", target);
  const std::unique_ptr<FileLock> maintenance = TakeMaintenanceLock(files, state);

  Json backups = KnownBackups(files, state);
  backups.Push(Json::Object({{"path", target}, {"at", FormatTime(now)}}));
  Json summary;
  BuildFolder(files, target, [&](const config::StateFolder& copy) {
    store::CopySqliteTo(*store::OpenSqlite({.path = state.database()}), copy.database());
    {
      const std::unique_ptr<store::Database> database = store::OpenSqlite({.path = copy.database()});
      control::Tables tables(*database);
      summary = CopyAndCheckData(files, state, copy, tables);
    }
    files.Open(copy.database(), FileSystem::Mode::kUpdate)->Sync();
    summary.Set("at", FormatTime(now));
    const Json manifest = Json::Object({{"at", FormatTime(now)},
                                        {"control_sha256", Sha256Hex(*OpenSource(files, copy.database()))},
                                        {"backups", backups}});
    WriteVersioned(files, JoinPath(copy.root, kBackupManifest), manifest);
  });
  RememberBackups(files, state, backups);
  BeginNotes(files, target);
  summary.Set("path", target);
  return summary;
}

Json Restore(const std::string& backup, const config::StateFolder& state, Time now, RestoreConsent consent) {
  FileSystem& files = SystemFiles();
  const config::StateFolder source{backup};
  if (!files.Stat(JoinPath(backup, kBackupManifest))) {
    Fail(ErrorCode::kNotFound, "{} is not a whole backup: it has no {}", backup, kBackupManifest);
  }
  const Json manifest = ReadVersioned(files, JoinPath(backup, kBackupManifest));
  if (!IsMissingOrEmpty(files, state.root)) {
    Fail(ErrorCode::kInvalid,
         "{} is not empty, and a restore overwrites nothing. Stop Weir and move that folder away first",
         state.root);
  }
  if (Sha256Hex(*OpenSource(files, source.database())) != manifest["control_sha256"].text()) {
    Fail(ErrorCode::kCorrupt, "{} has changed since the backup was taken", source.database());
  }
  const std::optional<std::string> original = FindOriginal(files, manifest);
  const LaterActs later = ActsAfter(files, original.value_or(backup));
  if (!consent.erased) RefuseErasedRecords(backup, manifest, later, original.has_value());

  Json summary;
  BuildFolder(files, state.root, [&](const config::StateFolder& copy) {
    CopyTree(files, source.database(), copy.database());
    const std::unique_ptr<store::Database> database = store::OpenSqlite({.path = copy.database()});
    control::Tables tables(*database);
    summary = CopyAndCheckData(files, source, copy, tables);

    const log::Mark end = tables.batches.EmbeddedEnd();
    const Time since = end.sequence ? tables.batches.Get(end.sequence).arrived
                                    : ParseTime(manifest["at"].text()).value_or(now);
    const int64_t seconds =
        std::max<int64_t>(std::chrono::ceil<std::chrono::seconds>(now - since).count(), 1);
    std::vector<log::Entry> none;
    log::SegmentLog::Open(files, copy.log(), {}, end, none)
        ->Skip(std::min(seconds * kSequencesSkippedPerSecond, kMostSequencesSkipped));
    tables.events.Add({.at = now,
                       .type = control::EventType::kRestored,
                       .message = fmt::format("Restored from the backup of {}", manifest["at"].text())});
    summary.Set("revoked_tokens", RevokeTokens(tables, later, !original && !consent.tokens, now));
    Json backups = manifest["backups"];
    if (!original) backups.items().pop_back();
    if (original != backup) backups.Push(Json::Object({{"path", backup}, {"at", manifest["at"]}}));
    RememberBackups(files, copy, backups);
  });
  summary.Set("knows_later_acts", original.has_value());
  summary.Set("erased_since", later.erasures);
  summary.Set("at", manifest["at"]);
  summary.Set("path", state.root);
  return summary;
}

}  // namespace weir::upkeep
