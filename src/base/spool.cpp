#include "base/spool.h"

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
  tail_.append(bytes);
  if (tail_.size() < kMemoryBytes) return;
  if (!file_) {
    files_.MakeDirectory(directory_);
    path_ = JoinPath(directory_, ToHex(RandomBytes(8)));
    file_ = files_.Open(path_, FileSystem::Mode::kReplace);
  }
  file_->WriteAt(disk_bytes_, tail_);
  disk_bytes_ += tail_.size();
  tail_.clear();
}

std::unique_ptr<ByteSource> Spool::Open() const { return std::make_unique<Source>(shared_from_this()); }

}  // namespace weir
