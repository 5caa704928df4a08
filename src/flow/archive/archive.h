#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "flow/archive/bundle.h"
#include "flow/archive/objects.h"
#include "net/s3/bucket.h"

namespace weir::flow {

constexpr int64_t kArchiveVersion = 1;

// The `archive:` key, and the reading of batches from there. Making one opens nothing. Safe on any thread.
class Archive {
 public:
  explicit Archive(const Setting& archive);

  const net::S3Bucket& bucket() const { return bucket_; }
  Duration every() const { return every_; }  // The longest that a stream's piece waits for others.

  // An archived batch's bytes, checked against its SHA-256. If they are missing or differ, it throws
  // Error(kCorrupt), at the latest before the last of them is given.
  std::unique_ptr<ByteSource> Open(store::Database& database, const control::Batch& batch);
  std::unique_ptr<ByteSource> OpenIfCached(const control::Batch& batch);  // Or null. It asks nobody.
  void ClearCache();                                                      // After erasure.

 private:
  struct CachedBundle {
    std::string key;
    std::shared_ptr<const BundlePieces> pieces;
    size_t bytes = 0;
  };

  std::unique_ptr<ByteSource> OpenIn(const ArchiveObject& object, const control::Batch& batch);
  std::shared_ptr<const BundlePieces> Bundle(const std::string& key);

  net::S3Bucket bucket_;
  Duration every_ = std::chrono::minutes(5);
  std::mutex mutex_;
  std::list<CachedBundle> cache_;  // The latest used first.
};

// Throws Error(kCorrupt) if something that `url` names says that it has a newer format.
void RequireArchiveVersion(const Json& stored, const std::string& url);

}  // namespace weir::flow
