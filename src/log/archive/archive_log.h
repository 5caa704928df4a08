#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "config/options.h"
#include "control/archive_objects.h"
#include "control/tables.h"
#include "log/archive/bundle.h"
#include "log/log.h"
#include "net/bucket/bucket.h"

namespace weir::log {

constexpr int64_t kArchiveVersion = 1;

// Reads batches from the archive, each checked against its SHA-256. Making one opens nothing.
class ArchiveLog final : public Log {
 public:
  ArchiveLog(const std::optional<config::ArchiveOptions>& options, control::Tables& tables);

  bool Keeps(const control::Batch& batch) override;
  std::unique_ptr<ByteSource> Open(const control::Batch& batch) override;
  std::unique_ptr<ByteSource> OpenIfAtHand(const control::Batch& batch) override;
  void ClearCache();  // After erasure.

 private:
  struct CachedBundle {
    std::string key;
    std::shared_ptr<const BundlePieces> pieces;
    size_t bytes = 0;
  };

  std::unique_ptr<ByteSource> OpenIn(const control::ArchiveObject& object, const control::Batch& batch);
  std::shared_ptr<const BundlePieces> Bundle(const std::string& key);

  control::Tables& tables_;
  std::unique_ptr<net::Bucket> bucket_;  // Null without an archive.
  std::mutex mutex_;
  std::list<CachedBundle> cache_;  // The latest used first.
};

// Throws Error(kCorrupt) if something that `url` names says that it has a newer format.
void RequireArchiveVersion(const Json& stored, const std::string& url);

}  // namespace weir::log
