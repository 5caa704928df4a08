#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "net/bucket/location.h"

namespace weir::net {

struct BucketObject {
  std::string key;  // Without the location's prefix, as everywhere in this folder's interfaces.
  uint64_t bytes = 0;
  std::string version;      // From List. It changes when the object is written again.
  std::string sha256;       // For Put; from Head if the store keeps it.
  bool unfinished = false;  // From List: its writer may still be at work.
};

// The server answered, and said no.
class BucketRefusal : public Error {
 public:
  explicit BucketRefusal(const std::string& message) : Error(ErrorCode::kUnavailable, message) {}
};

struct StoredBytes {
  std::unique_ptr<ByteSource> bytes;
  std::string sha256;  // That is stored with the object, if any is.
};

// What each cloud does in its own way. Bucket has the contract.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  virtual std::vector<BucketObject> List() const = 0;
  virtual std::optional<BucketObject> Head(const std::string& key) const = 0;
  virtual StoredBytes Get(const std::string& key) const = 0;
  // No object appears if `write` throws.
  virtual void Put(const BucketObject& object, const std::function<void(ByteSink&)>& write) const = 0;
  virtual void TryWriting() const = 0;
  virtual void Delete(const std::string& key) const = 0;
};

std::unique_ptr<ObjectStore> OpenS3Store(const BucketLocation& location, const std::atomic<bool>* cancel);
std::unique_ptr<ObjectStore> OpenArrowStore(const BucketLocation& location, const std::atomic<bool>* cancel);

std::string UrlOf(const BucketLocation& location, const std::string& key);  // For messages.
[[noreturn]] void FailAsArchived(const std::string& url);

}  // namespace weir::net
