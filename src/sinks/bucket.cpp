#include "net/s3/bucket.h"

#include <algorithm>

#include "base/files.h"
#include "base/hash.h"
#include "sinks/file_form.h"

namespace weir::sinks {
namespace {

// Learns an object's size and digest, which go before its bytes. It keeps the bytes if they are few.
struct ObjectMeasure final : ByteSink {
  static constexpr uint64_t kKeptBytes = 8 << 20;

  void Write(std::string_view part) override {
    digest.Write(part);
    bytes += part.size();
    if (bytes <= kKeptBytes) kept += part;
  }

  Sha256 digest;
  uint64_t bytes = 0;
  std::string kept;
};

class BucketSink final : public deliver::Sink {
 public:
  explicit BucketSink(const Setting& sink)
      : bucket_(net::ParseS3Location(sink, {"format", "spreadsheet"})), form_(sink) {}

  config::SinkTraits traits() const override {
    return {.as_they_came = !form_.converts(), .exclusive_place = bucket_.location().url()};
  }

  deliver::Receipt Write(const deliver::OutgoingBatch& outgoing, FileSystem& /*files*/) override {
    ObjectMeasure measure;
    const int64_t records = form_.Write(outgoing.view, measure);
    const net::S3Object object{.key = outgoing.batch.feed + "/" + form_.NameOf(outgoing),
                               .bytes = measure.bytes,
                               .sha256 = measure.digest.Finish()};
    if (outgoing.may_be_there && HasTheSame(outgoing.batch.feed, object)) return {records};
    if (!IsThere(object)) {
      bucket_.Put(object, [&](ByteSink& out) {
        if (measure.kept.size() == measure.bytes) {
          out.Write(measure.kept);
        } else {
          form_.Write(outgoing.view, out);
        }
      });
    }
    if (outgoing.verify) Sha256Hex(*bucket_.Get(object.key, object.sha256));
    return {records};
  }

  std::optional<std::string> Check(const std::vector<std::string>& /*feeds*/,
                                   FileSystem& /*files*/) const override {
    return bucket_.TryWriting();
  }

 private:
  // After a crash it may be, and writing it again would tell the bucket's listeners twice.
  bool IsThere(const net::S3Object& object) const {
    try {
      const std::optional<net::S3Object> found = bucket_.Head(object.key);
      return found && found->sha256 == object.sha256;
    } catch (const net::S3Refusal&) {
      return false;  // Keys that may not list get 403 for a missing object. Put explains any other cause.
    }
  }

  // Under another id. Those ids were given out before a restore, so one listing serves for good.
  bool HasTheSame(const std::string& feed, const net::S3Object& object) {
    try {
      if (!listed_) listed_ = bucket_.List();
    } catch (const net::S3Refusal&) {
      listed_.emplace();
    }
    return std::ranges::any_of(*listed_, [&](const net::S3Object& other) {
      return DirectoryName(other.key) == feed &&
             FileForm::NameTheSameBatch(BaseName(object.key), BaseName(other.key)) &&
             IsThere({.key = other.key, .sha256 = object.sha256});
    });
  }

  net::S3Bucket bucket_;
  std::optional<std::vector<net::S3Object>> listed_;
  FileForm form_;
};

const deliver::SinkRegistration kBucketSink("s3", [](const Setting& sink) {
  return std::make_shared<BucketSink>(sink);
});

}  // namespace
}  // namespace weir::sinks
