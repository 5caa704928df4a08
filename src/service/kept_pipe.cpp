#include "service/kept_pipe.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "base/error.h"

namespace weir::service {

class KeptPipe::Source final : public ByteSource {
 public:
  explicit Source(KeptPipe& pipe) : pipe_(pipe) {}

  size_t Read(char* buffer, size_t size) override {
    const size_t got = pipe_.ReadAt(offset_, buffer, size);
    offset_ += got;
    return got;
  }

 private:
  KeptPipe& pipe_;
  uint64_t offset_ = 0;
};

KeptPipe::KeptPipe(std::unique_ptr<ByteSource> pipe) : pipe_(std::move(pipe)) {
  std::error_code no_folder;
  file_ = open(std::filesystem::temp_directory_path(no_folder).c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

KeptPipe::~KeptPipe() {
  if (whole()) close(file_);
}

std::unique_ptr<ByteSource> KeptPipe::Open() { return std::make_unique<Source>(*this); }

size_t KeptPipe::ReadAt(uint64_t offset, char* buffer, size_t size) {
  constexpr uint64_t kMostKeptBytes = 256 << 20;
  if (offset < size_) {
    const ssize_t got = pread(file_, buffer, size, static_cast<off_t>(offset));
    if (got <= 0) Fail(ErrorCode::kIo, "cannot read the copy of the piped input: {}", std::strerror(errno));
    return static_cast<size_t>(got);
  }
  const size_t got = pipe_->Read(buffer, size);
  size_ += got;
  if (whole() && (size_ > kMostKeptBytes || std::cmp_not_equal(write(file_, buffer, got), got)))
    close(std::exchange(file_, -1));
  return got;
}

}  // namespace weir::service
