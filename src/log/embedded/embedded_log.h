#pragma once

#include "config/state_folder.h"
#include "log/log.h"

namespace weir::log {

// Reads the log in the state folder. It needs no open SegmentLog and no lock.
class EmbeddedLog final : public Log {
 public:
  EmbeddedLog(FileSystem& files, const config::StateFolder& folder, store::Database& database)
      : files_(files), folder_(folder), database_(database) {}

  bool Keeps(const control::Batch& batch) override {
    return !batch.in_topic && !(batch.expired && batch.archived);
  }
  std::unique_ptr<ByteSource> Open(const control::Batch& batch) override;

 private:
  FileSystem& files_;
  const config::StateFolder& folder_;
  store::Database& database_;
};

}  // namespace weir::log
