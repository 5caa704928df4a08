#pragma once

#include <array>
#include <memory>

#include "config/options.h"
#include "control/tables.h"
#include "log/archive/archive_log.h"
#include "log/embedded/embedded_log.h"
#include "log/kafka/topic_log.h"

namespace weir::log {

// Finds a batch's bytes as they landed, in whichever log has them. Safe on any thread.
class Originals {
 public:
  Originals(FileSystem& files, const config::Options& options, control::Tables& tables)
      : embedded_(files, options.state, tables),
        topics_(options, tables),
        archive_(options.archive, tables) {}

  // Bytes that are gone or damaged throw Error(kCorrupt), which names what is missing.
  std::unique_ptr<ByteSource> Open(const control::Batch& batch);

  TopicLog& topics() { return topics_; }
  ArchiveLog& archive() { return archive_; }

 private:
  EmbeddedLog embedded_;
  TopicLog topics_;
  ArchiveLog archive_;
  const std::array<Log*, 3> logs_{&embedded_, &topics_, &archive_};  // The nearest first.
};

}  // namespace weir::log
