#pragma once

#include <cstdint>
#include <memory>

#include "base/bytes.h"

namespace weir::service {

// Lets a pipe be read again from its start, while what has come through it fits in a temporary file. The file
// has no name, so no other account can open it. One thread reads at a time.
class KeptPipe {
 public:
  explicit KeptPipe(std::unique_ptr<ByteSource> pipe);
  KeptPipe(const KeptPipe&) = delete;
  KeptPipe& operator=(const KeptPipe&) = delete;
  ~KeptPipe();

  bool whole() const { return file_ >= 0; }
  std::unique_ptr<ByteSource> Open();  // Once, and again only while it is whole.

 private:
  class Source;

  size_t ReadAt(uint64_t offset, char* buffer, size_t size);

  std::unique_ptr<ByteSource> pipe_;
  int file_;
  uint64_t size_ = 0;
};

}  // namespace weir::service
