#include "base/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"

namespace weir {
namespace {

class StretchOfFile final : public ByteSource {
 public:
  StretchOfFile(std::shared_ptr<const TemporaryFile> file, uint64_t from, uint64_t to)
      : file_(std::move(file)), from_(from), to_(to) {}

  size_t Read(char* buffer, size_t size) override {
    const ssize_t count =
        pread(file_->descriptor(), buffer, std::min<uint64_t>(size, to_ - from_), static_cast<off_t>(from_));
    if (count < 0) Fail(ErrorCode::kIo, "cannot read a temporary file: {}", std::strerror(errno));
    from_ += count;
    return count;
  }

 private:
  std::shared_ptr<const TemporaryFile> file_;
  uint64_t from_;
  uint64_t to_;
};

}  // namespace

TemporaryFile::TemporaryFile(const std::string& folder)
    : folder_(folder.empty() ? std::filesystem::temp_directory_path().string() : folder) {
  if (!folder.empty()) MakeDirectories(SystemFiles(), folder);
  std::string path = JoinPath(folder_, "weir-XXXXXX");
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) Fail(ErrorCode::kIo, "cannot create {}: {}", path, std::strerror(errno));
  unlink(path.c_str());
}

TemporaryFile::~TemporaryFile() { close(descriptor_); }

void TemporaryFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0)
      Fail(ErrorCode::kIo, "cannot write a temporary file in {}: {}", folder_, std::strerror(errno));
    bytes.remove_prefix(count);
    size_ += count;
  }
}

std::unique_ptr<ByteSource> TemporaryFile::Open(uint64_t from, uint64_t to) const {
  return std::make_unique<StretchOfFile>(shared_from_this(), from, to);
}

}  // namespace weir
