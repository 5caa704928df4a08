#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "net/s3/request.h"

namespace weir::net {

struct S3Object {
  std::string key;  // Without the location's prefix, as everywhere in this file.
  uint64_t bytes = 0;
  std::string etag;
  std::string sha256;  // From Head only, and only if Weir wrote the object.
};

// The server answered, and said no.
class S3Refusal : public Error {
 public:
  explicit S3Refusal(const std::string& message) : Error(ErrorCode::kUnavailable, message) {}
};

// The objects under one prefix. What may pass is tried four times; then it throws Error(kUnavailable),
// which quotes no secret. It holds one part of an object in memory at a time. Safe on any thread.
class S3Bucket {
 public:
  explicit S3Bucket(S3Location location, const std::atomic<bool>* cancel = nullptr)
      : location_(std::move(location)), cancel_(cancel) {}

  const S3Location& location() const { return location_; }
  std::string UrlOf(const std::string& key) const;  // For messages.

  std::vector<S3Object> List() const;
  std::optional<S3Object> Head(const std::string& key) const;
  // Throws Error(kNotFound) if there is no such object. Reading throws Error(kBusy) if it is replaced
  // meanwhile, and Error(kCorrupt) at the end if it does not match `sha256`, or else the one stored with it.
  std::unique_ptr<ByteSource> Get(const std::string& key, const std::string& sha256 = "") const;
  // The object appears whole or not at all, and only if what `write` gives has `object.sha256`.
  void Put(const S3Object& object, const std::function<void(ByteSink&)>& write) const;
  void Put(const std::string& key, std::string_view bytes) const;
  std::string TryWriting() const;             // Makes no object, and says what it found.
  void Delete(const std::string& key) const;  // Fine if it is missing.

 private:
  class Download;
  class Upload;

  // Returns a success, or the status `tolerated`.
  HttpResponse Call(const S3Request& request, int tolerated = 0) const;
  [[noreturn]] void Refused(const S3Request& request, const HttpResponse& response) const;

  S3Location location_;
  const std::atomic<bool>* cancel_;
};

}  // namespace weir::net
