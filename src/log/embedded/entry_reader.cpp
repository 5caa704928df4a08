#include "log/embedded/entry_reader.h"

#include <array>

#include "base/error.h"
#include "base/hash.h"

namespace weir::log {

EntryReader::EntryReader(FileSystem& files, const std::string& directory, Sequence sequence, Location start)
    : path_(EntryPath(directory, start, kReplacementEnding)),
      replaced_(files.Stat(path_).has_value()),
      entry_{.sequence = sequence, .start = start},
      offset_(replaced_ ? kFileHeaderBytes : start.offset) {
  if (!replaced_) path_ = SegmentPath(directory, start.segment);
  try {
    file_ = files.Open(path_, FileSystem::Mode::kRead);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound) throw;
    Damaged("the file is missing");
  }
  file_header_ = ReadFileHeader(*file_, path_, start.segment);
  if (ReadFrame() != FrameKind::kBegin) Damaged("no entry starts there");
  try {
    entry_.header = Json::Parse(payload_);
  } catch (const Error&) {
    Damaged("its header is not JSON");
  }
  payload_.clear();
}

void EntryReader::Damaged(std::string_view how) const {
  Fail(ErrorCode::kCorrupt, "{}: entry {} of the log cannot be read at byte {}: {}. Next: weir mend BACKUP",
       path_, entry_.sequence.value, offset_, how);
}

FrameKind EntryReader::ReadFrame() {
  std::array<char, kFrameHeaderBytes> bytes{};
  if (file_->ReadAt(offset_, bytes.data(), bytes.size()) != bytes.size()) Damaged("the file ends early");
  const auto frame = DecodeFrameHeader({bytes.data(), bytes.size()}, file_header_.salt, offset_);
  if (!frame) Damaged("a frame's header fails its checksum");
  if (frame->sequence != entry_.sequence) Damaged(fmt::format("entry {} is there", frame->sequence.value));
  payload_.resize(frame->length);
  consumed_ = payload_.size();  // Nothing is on offer until the checks below have passed.
  if (file_->ReadAt(offset_ + kFrameHeaderBytes, payload_.data(), payload_.size()) != payload_.size()) {
    Damaged("the file ends early");
  }
  if (Hash64(payload_, hash_) != frame->hash) Damaged("a frame fails its checksum");
  consumed_ = 0;
  hash_ = frame->hash;
  offset_ += kFrameHeaderBytes + frame->length;
  return frame->kind;
}

void EntryReader::Advance() {
  if (ReadFrame() == FrameKind::kData) {
    entry_.bytes += payload_.size();
    return;
  }
  entry_.sha256 = payload_;
  entry_.end = {entry_.start.segment, replaced_ ? file_header_.anchor : offset_};
  ended_ = true;
}

size_t EntryReader::Read(char* buffer, size_t size) {
  while (!ended_ && consumed_ == payload_.size()) Advance();
  if (ended_) return 0;
  const size_t copied = payload_.copy(buffer, size, consumed_);
  consumed_ += copied;
  return copied;
}

uint64_t EntryReader::Drain(ByteSink& sink) {
  uint64_t total = 0;
  for (; !ended_; Advance()) {
    const std::string_view rest = std::string_view(payload_).substr(consumed_);
    consumed_ = payload_.size();
    total += rest.size();
    if (!rest.empty()) sink.Write(rest);
  }
  return total;
}

Entry EntryReader::Finish() {
  while (!ended_) Advance();
  return entry_;
}

std::unique_ptr<ByteSource> ReadEntry(FileSystem& files, const std::string& directory, Sequence sequence,
                                      Location start) {
  return std::make_unique<EntryReader>(files, directory, sequence, start);
}

}  // namespace weir::log
