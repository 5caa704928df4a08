#pragma once

#include "net/bucket/store.h"

namespace weir::net {

// The objects under one prefix, in S3, GCS or Azure. Making one opens nothing. What may pass is tried again;
// then it throws Error(kUnavailable), which quotes no secret. It holds one part of an object in memory at a
// time. Safe on any thread.
class Bucket {
 public:
  explicit Bucket(BucketLocation location, const std::atomic<bool>* cancel = nullptr);

  const BucketLocation& location() const { return location_; }
  std::string UrlOf(const std::string& key) const { return net::UrlOf(location_, key); }

  std::vector<BucketObject> List() const { return store_->List(); }
  bool Has(const std::string& key) const { return store_->Head(key).has_value(); }
  bool HasAlready(const BucketObject& object) const;  // With its very bytes.
  // Throws Error(kNotFound) if there is no such object, and Error(kRefused) if it is in cold storage. Reading
  // throws Error(kBusy) if it is replaced meanwhile, and Error(kCorrupt) at the end if it does not match
  // `sha256`, or else the one stored with it.
  std::unique_ptr<ByteSource> Get(const std::string& key, const std::string& sha256 = "") const;
  // The object appears whole or not at all, and only if what `write` gives has `object.sha256`.
  void Put(const BucketObject& object, const std::function<void(ByteSink&)>& write) const;
  void Put(const std::string& key, std::string_view bytes) const;
  std::string TryWriting() const;  // Leaves no object, and says what it found.
  void Delete(const std::string& key) const { store_->Delete(key); }  // Fine if it is missing.

 private:
  BucketLocation location_;
  std::unique_ptr<const ObjectStore> store_;
};

}  // namespace weir::net
