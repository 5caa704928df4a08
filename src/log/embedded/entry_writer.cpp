#include "log/embedded/entry_writer.h"

#include "base/hash.h"
#include "log/embedded/format.h"

namespace weir::log {

Entry EntryWriter::Write(const Target& target, const Json& header, ByteSource& bytes) {
  Entry entry{.sequence = target.sequence, .header = header, .start = target.start, .end = target.start};
  FrameHeader frame{.sequence = target.sequence, .synced = target.synced};
  frames_.clear();

  const auto add = [&](FrameKind kind, std::string_view payload) {
    frame.kind = kind;
    frame.length = static_cast<uint32_t>(payload.size());
    frame.hash = Hash64(payload, frame.hash);
    AppendFrameHeader(frame, target.salt, entry.end.offset + static_cast<int64_t>(frames_.size()), frames_);
    frames_ += payload;
  };
  const auto flush = [&] {
    target.file->WriteAt(entry.end.offset, frames_);
    entry.end.offset += static_cast<int64_t>(frames_.size());
    frames_.clear();
  };

  add(FrameKind::kBegin, header.Dump());
  Sha256 digest;
  for (size_t size = chunk_.size(); size == chunk_.size();) {
    size = ReadFully(bytes, chunk_.data(), chunk_.size());
    if (size == 0) break;
    const std::string_view chunk(chunk_.data(), size);
    digest.Write(chunk);
    entry.bytes += size;
    add(FrameKind::kData, chunk);
    if (size < chunk_.size()) continue;
    const int64_t start = entry.end.offset;
    flush();
    target.file->StartWriteback(start, entry.end.offset - start);
  }
  entry.sha256 = digest.Finish();
  add(FrameKind::kEnd, entry.sha256);
  flush();
  return entry;
}

}  // namespace weir::log
