#include "log/archive/archive_log.h"

#include <algorithm>

#include "base/hash.h"

namespace weir::log {

ArchiveLog::ArchiveLog(const std::optional<config::ArchiveOptions>& options, control::Tables& tables)
    : tables_(tables), bucket_(options ? std::make_unique<net::Bucket>(options->location) : nullptr) {}

// It may have been archived since the caller read its row.
bool ArchiveLog::Keeps(const control::Batch& batch) {
  return bucket_ && (batch.archived || tables_.batches.Get(batch.sequence).archived);
}

std::unique_ptr<ByteSource> ArchiveLog::Open(const control::Batch& batch) {
  const std::optional<control::ArchiveObject> object =
      tables_.archive_objects.Holding(batch.feed, batch.sequence);
  if (!object || object->revisions == 0)
    Fail(ErrorCode::kCorrupt, "the archive has no batch {} of {}", batch.name, batch.feed);
  try {
    return OpenIn(*object, batch);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kUnavailable) throw;
    Fail(ErrorCode::kCorrupt, "batch {} of {} cannot be read from the archive: {}. Put that object back",
         batch.name, batch.feed, error.what());
  }
}

std::unique_ptr<ByteSource> ArchiveLog::OpenIfAtHand(const control::Batch& batch) {
  if (!batch.archived || !batch.stream) return nullptr;
  std::optional<std::string> bytes;
  {
    const std::scoped_lock lock(mutex_);
    for (const CachedBundle& cached : cache_) {
      const auto found = cached.pieces->find(batch.sequence);
      if (!bytes && found != cached.pieces->end()) bytes = found->second;
    }
  }
  return bytes && Sha256Hex(*bytes) == batch.sha256 ? StringSource(std::move(*bytes)) : nullptr;
}

std::unique_ptr<ByteSource> ArchiveLog::OpenIn(const control::ArchiveObject& object,
                                               const control::Batch& batch) {
  if (!object.bundle) return bucket_->Get(object.key(), batch.sha256);
  const std::shared_ptr<const BundlePieces> pieces = Bundle(object.key());
  const auto found = pieces->find(batch.sequence);
  std::string bytes = found == pieces->end() ? "" : found->second;
  if (Sha256Hex(bytes) != batch.sha256) {
    ClearCache();
    Fail(ErrorCode::kCorrupt, "{} has bytes that do not match its SHA-256", bucket_->UrlOf(object.key()));
  }
  return StringSource(std::move(bytes));
}

std::shared_ptr<const BundlePieces> ArchiveLog::Bundle(const std::string& key) {
  constexpr size_t kCachedBytes = 96 << 20;
  constexpr size_t kCachedBundles = 64;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = std::ranges::find(cache_, key, &CachedBundle::key); found != cache_.end()) {
      cache_.splice(cache_.begin(), cache_, found);
      return found->pieces;
    }
  }
  CachedBundle bundle{key};
  try {
    const std::string lines = Gunzip(bucket_->Get(key));
    bundle = {key, std::make_shared<BundlePieces>(ReadBundle(lines)), lines.size()};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalid) throw;
    Fail(ErrorCode::kCorrupt, "{} is not as Weir wrote it", bucket_->UrlOf(key));
  }
  const std::scoped_lock lock(mutex_);
  size_t bytes = bundle.bytes;
  for (const CachedBundle& cached : cache_) bytes += cached.bytes;
  for (; !cache_.empty() && (bytes > kCachedBytes || cache_.size() >= kCachedBundles); cache_.pop_back())
    bytes -= cache_.back().bytes;
  return cache_.emplace_front(std::move(bundle)).pieces;
}

void ArchiveLog::ClearCache() {
  const std::scoped_lock lock(mutex_);
  cache_.clear();
}

void RequireArchiveVersion(const Json& stored, const std::string& url) {
  if (stored["version"] == Json(kArchiveVersion)) return;
  Fail(ErrorCode::kCorrupt, "{} has format {:.20}, and this Weir reads format {}; upgrade Weir", url,
       stored["version"].Dump(), kArchiveVersion);
}

}  // namespace weir::log
