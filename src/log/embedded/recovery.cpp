#include "log/embedded/recovery.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "log/embedded/entry_reader.h"

namespace weir::log {
namespace {

constexpr int64_t kScanBytes = 1 << 20;

Tail OpenSegment(FileSystem& files, const std::string& directory, int64_t segment) {
  const std::string path = SegmentPath(directory, segment);
  Tail tail{.file = files.Open(path, FileSystem::Mode::kUpdate), .offset = kFileHeaderBytes};
  tail.header = ReadFileHeader(*tail.file, path, segment);
  tail.last = {tail.header.anchor - 1};
  return tail;
}

// Whether a frame further on shows that the unreadable entry at the tail is not a torn write.
bool WasDurable(const Tail& tail, const Mark& durable) {
  std::string buffer(kScanBytes + kFrameHeaderBytes, '\0');
  for (int64_t base = tail.offset;; base += kScanBytes) {
    const std::string_view bytes(buffer.data(), tail.file->ReadAt(base, buffer.data(), buffer.size()));
    for (size_t at = bytes.find(kFrameMagic); at != std::string::npos; at = bytes.find(kFrameMagic, at + 1)) {
      const auto frame = DecodeFrameHeader(bytes.substr(at), tail.header.salt, base + at);
      if (!frame) continue;
      if (frame->synced > tail.last) return true;
      if (!durable.sequence && frame->sequence.value > tail.last.value + 1) return true;
    }
    if (bytes.size() < buffer.size()) return false;
  }
}

// Moves the tail over a segment's whole entries.
void ReadEntries(FileSystem& files, const std::string& directory, const Mark& durable, bool is_last_segment,
                 Tail& tail, std::vector<Entry>& recovered) {
  const auto size = static_cast<int64_t>(tail.file->Size());
  while (tail.offset < size) {
    try {
      EntryReader reader(files, directory, {tail.last.value + 1}, {tail.header.segment, tail.offset});
      recovered.push_back(reader.Finish());
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kCorrupt) throw;
      // A segment is synced before the next one starts, so only the last can be torn.
      if (is_last_segment && !WasDurable(tail, durable)) return;
      Fail(ErrorCode::kCorrupt, "{} Later entries are intact, so this is no torn write; nothing was cut off.",
           error.what());
    }
    tail.offset = recovered.back().end.offset;
    tail.last = recovered.back().sequence;
  }
}

// After a failed sync the kernel may show pages that it will never write. Writing them again makes
// the next sync count.
void WriteAgain(File& file, int64_t from, int64_t to) {
  std::string buffer;
  for (; from < to; from += kScanBytes) {
    buffer.resize(std::min(kScanBytes, to - from));
    buffer.resize(file.ReadAt(from, buffer.data(), buffer.size()));
    file.WriteAt(from, buffer);
  }
}

[[noreturn]] void EndsEarly(const std::string& directory, const Mark& durable) {
  Fail(ErrorCode::kCorrupt,
       "{} is missing or cut short: entry {} was acknowledged and ended at byte {}. Restore the state folder "
       "from a backup.",
       SegmentPath(directory, durable.end.segment), durable.sequence.value, durable.end.offset);
}

}  // namespace

Tail StartSegment(FileSystem& files, const std::string& directory, int64_t segment, Sequence last,
                  int64_t skipped) {
  WriteFile(files, SegmentPath(directory, segment),
            Encode(NewFileHeader(segment, last.value + skipped + 1, skipped)));
  return OpenSegment(files, directory, segment);
}

Tail Recover(FileSystem& files, const std::string& directory, const Mark& durable,
             std::vector<Entry>& recovered) {
  std::vector<int64_t> segments = ListSegments(files, directory);
  std::erase_if(segments, [&](int64_t segment) { return segment < durable.end.segment; });
  if (segments.empty()) {
    if (durable.sequence) EndsEarly(directory, durable);
    return StartSegment(files, directory, 1, {});
  }

  Tail tail;
  int64_t unsure_from = 0;
  for (const int64_t segment : segments) {
    const Sequence previous = tail.last;
    tail = OpenSegment(files, directory, segment);
    const Sequence follows{tail.last.value - tail.header.skipped};
    if (segment == durable.end.segment) {
      if (static_cast<int64_t>(tail.file->Size()) < durable.end.offset) EndsEarly(directory, durable);
      tail.offset = durable.end.offset;
      tail.last = durable.sequence;
    } else if (segment == segments.front()) {
      // Retention may have dropped the segment that the mark is in.
      if (durable.sequence && follows != durable.sequence) EndsEarly(directory, durable);
    } else if (follows != previous) {
      Fail(ErrorCode::kCorrupt,
           "{} starts at entry {}, but the entries before it end at {}. Restore the "
           "state folder from a backup.",
           SegmentPath(directory, segment), tail.header.anchor, previous.value);
    }
    unsure_from = tail.offset;
    ReadEntries(files, directory, durable, segment == segments.back(), tail, recovered);
  }

  const auto size = static_cast<int64_t>(tail.file->Size());
  if (size > unsure_from) {
    if (size > tail.offset) tail.file->Truncate(tail.offset);
    WriteAgain(*tail.file, unsure_from, tail.offset);
    tail.file->Sync();
  }
  if (tail.header.segment != durable.end.segment) files.SyncDirectory(directory);
  return tail;
}

}  // namespace weir::log
