#include "log/embedded/segment_log.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/files.h"
#include "log/embedded/recovery.h"
#include "log/embedded/replacement.h"

namespace weir::log {
namespace {

// The segment that a file of the log's folder belongs to; nothing for a stranger.
std::optional<int64_t> SegmentOf(std::string_view name) {
  for (const std::string_view ending : {kSegmentEnding, kReplacementEnding, kWipeEnding}) {
    if (const auto place = ParseFileName(name, ending)) return place->segment;
  }
  return std::nullopt;
}

class FileLog final : public SegmentLog {
 public:
  FileLog(FileSystem& files, std::string directory, const Options& options, Tail tail, bool marked)
      : files_(files),
        directory_(std::move(directory)),
        options_(options),
        writer_(options.frame_bytes),
        tail_(std::move(tail)),
        synced_(tail_.last),
        marked_(marked) {}

  Entry Append(const Json& header, ByteSource& bytes) override {
    const std::lock_guard lock(mutex_);
    RequireHealthy();
    RemoveDebris();
    if (sealed_ || (HasEntries() && static_cast<uint64_t>(tail_.offset) >= options_.segment_bytes)) Roll();
    // Until the caller has a mark, recovery takes damage before an intact entry for lost control
    // state. A torn write must not look like that.
    if (!marked_) SyncTail();
    try {
      Entry entry = writer_.Write({.file = tail_.file.get(),
                                   .salt = tail_.header.salt,
                                   .start = {tail_.header.segment, tail_.offset},
                                   .sequence = {tail_.last.value + 1},
                                   .synced = synced_},
                                  header, bytes);
      tail_.offset = entry.end.offset;
      tail_.last = entry.sequence;
      unsynced_ = true;
      return entry;
    } catch (...) {
      debris_ = true;
      TryRemoveDebris();
      throw;
    }
  }

  void Sync() override {
    const std::lock_guard lock(mutex_);
    RequireHealthy();
    SyncTail();
    marked_ = marked_ || synced_;
  }

  std::vector<SegmentInfo> Segments() override {
    const std::lock_guard lock(mutex_);
    std::vector<SegmentInfo> segments;
    for (const int64_t number : ListSegments(files_, directory_)) {
      const std::string path = SegmentPath(directory_, number);
      const FileHeader header = ReadFileHeader(*files_.Open(path, FileSystem::Mode::kRead), path, number);
      if (!segments.empty()) segments.back().last = {header.anchor - header.skipped - 1};
      segments.push_back({.number = number, .first = {header.anchor}, .last = tail_.last});
    }
    for (const std::string& name : files_.List(directory_)) {
      const auto owner = std::ranges::find(segments, SegmentOf(name).value_or(0), &SegmentInfo::number);
      if (owner == segments.end()) continue;
      owner->bytes += files_.Stat(JoinPath(directory_, name)).value_or(FileInfo{}).size;
    }
    return segments;
  }

  void Seal() override {
    const std::lock_guard lock(mutex_);
    RequireHealthy();
    RemoveDebris();
    if (HasEntries()) Roll();
  }

  void Skip(int64_t count) override {
    Seal();
    const std::lock_guard lock(mutex_);
    const FileHeader empty = tail_.header;
    failure_ = "the last segment may have been replaced";  // Stays only if the next line throws.
    tail_ = StartSegment(files_, directory_, empty.segment, {tail_.last.value - empty.skipped},
                         empty.skipped + count);
    failure_.clear();
  }

  void DropBefore(int64_t segment) override {
    const std::lock_guard lock(mutex_);
    const std::vector<std::string> names = files_.List(directory_);
    // One segment at a time, so that a crash leaves no gap; then what erasure added to them.
    for (const bool segments : {true, false}) {
      for (const std::string& name : names) {
        const auto owner = SegmentOf(name);
        if (!owner || *owner >= std::min(segment, tail_.header.segment)) continue;
        if (name.ends_with(kSegmentEnding) != segments) continue;
        files_.Remove(JoinPath(directory_, name));
        files_.SyncDirectory(directory_);
      }
    }
  }

  Entry Replace(Sequence sequence, Location start, ByteSource& bytes) override {
    const std::lock_guard lock(mutex_);
    RequireHealthy();
    // The wipe syncs the segment through another handle, which must not swallow an append's failure.
    SyncTail();
    FinishReplacements(files_, directory_);
    return ReplaceEntry(files_, directory_, writer_, sequence, start, bytes);
  }

 private:
  bool HasEntries() const { return tail_.offset > kFileHeaderBytes; }

  void RequireHealthy() const {
    if (failure_.empty()) return;
    Fail(ErrorCode::kIo,
         "The log takes no writes since a sync failed ({}). Check the disk, then restart Weir.", failure_);
  }

  void SyncTail() {
    if (!unsynced_) return;
    try {
      tail_.file->Sync();
    } catch (const Error& error) {
      failure_ = error.what();
      throw;
    }
    unsynced_ = false;
    synced_ = tail_.last;
  }

  void Roll() {
    SyncTail();
    sealed_ = true;  // The next segment may exist even if starting it fails.
    tail_ = StartSegment(files_, directory_, tail_.header.segment + 1, tail_.last);
    sealed_ = false;
  }

  // Cuts off what a failed append left, which also gives a full disk its space back.
  void RemoveDebris() {
    if (!debris_) return;
    tail_.file->Truncate(tail_.offset);
    debris_ = false;
    unsynced_ = true;
  }

  void TryRemoveDebris() {
    try {
      RemoveDebris();
    } catch (const Error&) {
      return;  // The next write tries again.
    }
  }

  FileSystem& files_;
  const std::string directory_;
  const Options options_;

  std::mutex mutex_;
  EntryWriter writer_;
  Tail tail_;
  Sequence synced_;
  bool marked_;
  bool unsynced_ = false;
  bool debris_ = false;
  bool sealed_ = false;
  std::string failure_;
};

}  // namespace

std::unique_ptr<SegmentLog> SegmentLog::Open(FileSystem& files, const std::string& directory,
                                             const Options& options, const Mark& durable,
                                             std::vector<Entry>& recovered) {
  WEIR_CHECK(options.frame_bytes > 0);
  MakeDirectories(files, directory);
  // An earlier process may have made the folder and died before syncing its parent.
  if (!durable.sequence) files.SyncDirectory(DirectoryName(directory));
  FinishReplacements(files, directory);
  Tail tail = Recover(files, directory, durable, recovered);
  return std::make_unique<FileLog>(files, directory, options, std::move(tail), bool(durable.sequence));
}

void CopyLog(FileSystem& files, const std::string& from, const std::string& to, const Mark& end) {
  MakeDirectories(files, to);
  if (!end.sequence) return;
  const std::vector<int64_t> segments = ListSegments(files, from);
  if (segments.empty()) Fail(ErrorCode::kCorrupt, "{} is missing.", SegmentPath(from, end.end.segment));
  // If retention has dropped the mark's segment, the next one's header carries the numbering on.
  const int64_t oldest = segments.front();
  const Location limit = oldest > end.end.segment ? Location{oldest, kFileHeaderBytes} : end.end;
  std::string buffer(1 << 20, '\0');
  for (const std::string& name : files.List(from)) {
    const auto segment = SegmentOf(name);
    if (!segment || *segment > limit.segment) continue;
    const auto source = files.Open(JoinPath(from, name), FileSystem::Mode::kRead);
    const bool is_last = *segment == limit.segment && name.ends_with(kSegmentEnding);
    const uint64_t size = is_last ? limit.offset : source->Size();
    FileSink copy(files, JoinPath(to, name));
    for (uint64_t at = 0; at < size; at += buffer.size()) {
      copy.Write(
          {buffer.data(), source->ReadAt(at, buffer.data(), std::min<uint64_t>(buffer.size(), size - at))});
    }
    copy.Close();
  }
  files.SyncDirectory(to);
}

}  // namespace weir::log
