#include "base/bytes.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"

namespace weir {
namespace {

class SharedStringSource final : public ByteSource {
 public:
  explicit SharedStringSource(std::shared_ptr<const std::string> bytes) : bytes_(std::move(bytes)) {}

  size_t Read(char* buffer, size_t size) override {
    const size_t count = bytes_ ? bytes_->copy(buffer, size, offset_) : 0;
    offset_ += count;
    return count;
  }

 private:
  std::shared_ptr<const std::string> bytes_;
  size_t offset_ = 0;
};

class StandardInputSource final : public ByteSource {
 public:
  size_t Read(char* buffer, size_t size) override {
    while (true) {
      const ssize_t count = read(STDIN_FILENO, buffer, size);
      if (count >= 0) return count;
      if (errno != EINTR) Fail(ErrorCode::kIo, "cannot read standard input: {}", std::strerror(errno));
    }
  }
};

}  // namespace

std::unique_ptr<ByteSource> StringSource(std::string bytes) {
  return SharedSource(std::make_shared<const std::string>(std::move(bytes)));
}

std::unique_ptr<ByteSource> SharedSource(std::shared_ptr<const std::string> bytes) {
  return std::make_unique<SharedStringSource>(std::move(bytes));
}

std::unique_ptr<ByteSource> StandardInput() { return std::make_unique<StandardInputSource>(); }

std::string ReadAll(ByteSource& source) {
  StringSink sink;
  Copy(source, sink);
  return std::move(sink.text);
}

size_t ReadFully(ByteSource& source, char* buffer, size_t size) {
  size_t filled = 0;
  while (filled < size) {
    const size_t count = source.Read(buffer + filled, size - filled);
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

uint64_t Copy(ByteSource& source, ByteSink& sink) { return source.Drain(sink); }

uint64_t ByteSource::Drain(ByteSink& sink) {
  constexpr size_t kChunkBytes = 1 << 16;
  const auto buffer = std::make_unique_for_overwrite<char[]>(kChunkBytes);
  uint64_t total = 0;
  while (const size_t count = Read(buffer.get(), kChunkBytes)) {
    sink.Write({buffer.get(), count});
    total += count;
  }
  return total;
}

}  // namespace weir
