#pragma once

#include <memory>
#include <string>

#include "base/bytes.h"

namespace weir {

// A file without a name, so no other account can open it, and it goes when the process does.
class TemporaryFile final : public ByteSink, public std::enable_shared_from_this<TemporaryFile> {
 public:
  explicit TemporaryFile(const std::string& folder);  // Empty: the system's temporary one.
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() override;

  void Write(std::string_view bytes) override;
  // Safe on any thread. It keeps the file alive, which a shared_ptr must own.
  std::unique_ptr<ByteSource> Open(uint64_t from, uint64_t to) const;

  uint64_t size() const { return size_; }
  int descriptor() const { return descriptor_; }

 private:
  std::string folder_;
  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace weir
