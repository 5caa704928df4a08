#pragma once

#include "config/state_folder.h"
#include "control/tables.h"
#include "log/log.h"

namespace weir::log {

// Reads the log in the state folder. It needs no open SegmentLog and no lock.
class EmbeddedLog final : public Log {
 public:
  EmbeddedLog(FileSystem& files, const config::StateFolder& folder, control::Tables& tables)
      : files_(files), folder_(folder), tables_(tables) {}

  bool Keeps(const control::Batch& batch) override {
    return !batch.in_topic && !(batch.expired && batch.archived);
  }
  std::unique_ptr<ByteSource> Open(const control::Batch& batch) override;

 private:
  FileSystem& files_;
  const config::StateFolder& folder_;
  control::Tables& tables_;
};

}  // namespace weir::log
