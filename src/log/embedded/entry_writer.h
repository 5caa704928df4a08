#pragma once

#include "log/embedded/segment_log.h"

namespace weir::log {

// Cuts entries into frames. A small entry takes one write.
class EntryWriter {
 public:
  explicit EntryWriter(uint32_t frame_bytes) : chunk_(frame_bytes, '\0') {}

  struct Target {
    File* file = nullptr;
    uint64_t salt = 0;
    Location start;
    Sequence sequence;
    Sequence synced;
  };

  // If this throws, part of the entry may be in the file.
  Entry Write(const Target& target, const Json& header, ByteSource& bytes);

 private:
  std::string chunk_;
  std::string frames_;
};

}  // namespace weir::log
