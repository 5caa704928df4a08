#pragma once

#include <memory>
#include <string>

#include "base/bytes.h"

namespace weir::flow {

// Reads bytes that others keep too, without a copy of its own. Null reads as empty.
inline std::unique_ptr<ByteSource> SharedSource(std::shared_ptr<const std::string> bytes) {
  struct Source final : ByteSource {
    size_t Read(char* buffer, size_t size) override {
      const size_t count = bytes ? bytes->copy(buffer, size, position) : 0;
      position += count;
      return count;
    }
    std::shared_ptr<const std::string> bytes;
    size_t position = 0;
  };
  auto source = std::make_unique<Source>();
  source->bytes = std::move(bytes);
  return source;
}

}  // namespace weir::flow
