#include "base/spool.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"

namespace weir {

class Spool::Source final : public ByteSource {
 public:
  explicit Source(std::shared_ptr<const Spool> spool) : spool_(std::move(spool)) {}

  size_t Read(char* buffer, size_t size) override {
    const size_t count = offset_ < spool_->disk_bytes_
                             ? spool_->file_->ReadAt(offset_, buffer, size)
                             : spool_->tail_.copy(buffer, size, offset_ - spool_->disk_bytes_);
    offset_ += count;
    return count;
  }

  uint64_t Drain(ByteSink& sink) override {
    const uint64_t start = offset_;
    std::string buffer(std::min<uint64_t>(spool_->disk_bytes_, 256 << 10), '\0');
    while (offset_ < spool_->disk_bytes_) {
      const size_t count = Read(buffer.data(), buffer.size());
      if (count == 0) Fail(ErrorCode::kIo, "{} is shorter than it was written", spool_->path_);
      sink.Write({buffer.data(), count});
    }
    const std::string_view rest = std::string_view(spool_->tail_).substr(offset_ - spool_->disk_bytes_);
    offset_ += rest.size();
    if (!rest.empty()) sink.Write(rest);
    return offset_ - start;
  }

 private:
  std::shared_ptr<const Spool> spool_;
  uint64_t offset_ = 0;
};

Spool::~Spool() {
  if (!file_) return;
  file_.reset();
  try {
    files_.Remove(path_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the folder is emptied at the next start.
  }
}

void Spool::Write(std::string_view bytes) {
  constexpr size_t kMemoryBytes = 1 << 20;
  constexpr size_t kTailBytes = 128 << 10;
  if (tail_.size() + bytes.size() < (file_ ? kTailBytes : kMemoryBytes)) {
    tail_.append(bytes);
    return;
  }
  if (!file_) {
    files_.MakeDirectory(directory_);
    path_ = JoinPath(directory_, ToHex(RandomBytes(8)));
    file_ = files_.Open(path_, FileSystem::Mode::kReplace);
  }
  file_->WriteAt(disk_bytes_, tail_);
  file_->WriteAt(disk_bytes_ + tail_.size(), bytes);
  disk_bytes_ += tail_.size() + bytes.size();
  if (tail_.capacity() > 2 * kTailBytes) std::string().swap(tail_);
  tail_.clear();
  tail_.reserve(kTailBytes);  // Also what an open file counts for, where spools are cached by their memory.
}

std::unique_ptr<ByteSource> Spool::Open() const { return std::make_unique<Source>(shared_from_this()); }

}  // namespace weir
