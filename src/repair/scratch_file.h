#pragma once

#include <memory>
#include <string>

#include "repair/workspace.h"

namespace weir::repair {

// A file that lives as long as the object. It is never synced: nothing reads it after a crash.
class ScratchFile {
 public:
  explicit ScratchFile(const Workspace& workspace);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  void WriteLine(std::string_view line);
  const std::string& Flush();  // Gives its path.

 private:
  FileSystem& files_;
  std::string path_;
  std::unique_ptr<File> file_;
  std::string buffer_;
  uint64_t size_ = 0;
};

}  // namespace weir::repair
