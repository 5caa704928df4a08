#pragma once

#include "log/embedded/format.h"
#include "log/embedded/segment_log.h"

namespace weir::log {

// Reads one entry, or what erasure put in its place. No byte is handed out before its frame has
// passed its checksum. Damage, or a file that ends early, throws Error(kCorrupt).
class EntryReader final : public ByteSource {
 public:
  EntryReader(FileSystem& files, const std::string& directory, Sequence sequence, Location start);

  size_t Read(char* buffer, size_t size) override;
  uint64_t Drain(ByteSink& sink) override;
  Entry Finish();  // Checks the rest.

 private:
  FrameKind ReadFrame();
  void Advance();
  [[noreturn]] void Damaged(std::string_view how) const;

  std::string path_;
  std::unique_ptr<File> file_;
  FileHeader file_header_;
  bool replaced_ = false;
  Entry entry_;
  int64_t offset_ = 0;
  uint64_t hash_ = 0;
  std::string payload_;
  size_t consumed_ = 0;
  bool ended_ = false;
};

}  // namespace weir::log
