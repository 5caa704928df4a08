#include "net/bucket/bucket.h"

#include <utility>

#include "base/hash.h"
#include "base/text.h"

namespace weir::net {
namespace {

class VerifiedSource final : public ByteSource {
 public:
  VerifiedSource(StoredBytes stored, std::string url) : stored_(std::move(stored)), url_(std::move(url)) {}

  size_t Read(char* buffer, size_t size) override {
    const size_t count = stored_.bytes->Read(buffer, size);
    digest_.Write({buffer, count});
    if (count == 0 && size > 0 && !std::exchange(ended_, true) && digest_.Finish() != ToLower(stored_.sha256))
      Fail(ErrorCode::kCorrupt, "{} does not match its SHA-256: it was changed or damaged", url_);
    return count;
  }

 private:
  StoredBytes stored_;
  std::string url_;
  Sha256 digest_;
  bool ended_ = false;
};

struct DigestingSink final : ByteSink {
  explicit DigestingSink(ByteSink& to) : out(to) {}
  void Write(std::string_view bytes) override {
    digest.Write(bytes);
    out.Write(bytes);
  }

  ByteSink& out;
  Sha256 digest;
};

}  // namespace

std::string UrlOf(const BucketLocation& location, const std::string& key) {
  return location.url() + Printable(key);
}

void FailAsArchived(const std::string& url) {
  Fail(ErrorCode::kRefused, "{} is in cold storage, where it cannot be read. Restore it", url);
}

Bucket::Bucket(BucketLocation location, const std::atomic<bool>* cancel)
    : location_(std::move(location)),
      store_(location_.cloud == Cloud::kS3 ? OpenS3Store(location_, cancel)
                                           : OpenArrowStore(location_, cancel)) {}

bool Bucket::HasAlready(const BucketObject& object) const {
  const std::optional<BucketObject> found = store_->Head(object.key);
  if (!found) return false;
  if (!found->sha256.empty()) return found->sha256 == object.sha256;
  return found->bytes == object.bytes && Sha256Hex(*Get(object.key)) == object.sha256;
}

std::unique_ptr<ByteSource> Bucket::Get(const std::string& key, const std::string& sha256) const {
  StoredBytes stored = store_->Get(key);
  if (!sha256.empty()) stored.sha256 = sha256;
  // Other programs keep other things under that name.
  if (stored.sha256.size() != 64) return std::move(stored.bytes);
  return std::make_unique<VerifiedSource>(std::move(stored), UrlOf(key));
}

void Bucket::Put(const BucketObject& object, const std::function<void(ByteSink&)>& write) const {
  store_->Put(object, [&](ByteSink& out) {
    DigestingSink checked(out);
    write(checked);
    if (checked.digest.Finish() == object.sha256) return;
    Fail(ErrorCode::kCorrupt, "the bytes for {} do not match their SHA-256, so it was not written",
         UrlOf(object.key));
  });
}

void Bucket::Put(const std::string& key, std::string_view bytes) const {
  Put({.key = key, .bytes = bytes.size(), .sha256 = Sha256Hex(bytes)},
      [&](ByteSink& out) { out.Write(bytes); });
}

std::string Bucket::TryWriting() const {
  store_->TryWriting();
  return location_.url() + " can be written";
}

}  // namespace weir::net
