#pragma once

#include <memory>
#include <string>

#include "base/file_system.h"

namespace weir {

// Bytes that are needed again soon but need not survive a crash. They stay in memory while they are
// few, and move to a file in `directory` after that. Write everything, then read any number of times.
class Spool final : public ByteSink, public std::enable_shared_from_this<Spool> {
 public:
  Spool(FileSystem& files, std::string directory) : files_(files), directory_(std::move(directory)) {}
  ~Spool() override;

  void Write(std::string_view bytes) override;
  std::unique_ptr<ByteSource> Open() const;  // Keeps the spool alive, which a shared_ptr must own.

  uint64_t memory_bytes() const { return tail_.capacity(); }
  uint64_t disk_bytes() const { return disk_bytes_; }

 private:
  class Source;

  FileSystem& files_;
  std::string directory_;
  std::string path_;
  std::unique_ptr<File> file_;
  uint64_t disk_bytes_ = 0;
  std::string tail_;  // What follows the file's bytes.
};

}  // namespace weir
