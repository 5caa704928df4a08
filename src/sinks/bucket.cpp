#include "net/bucket/bucket.h"

#include "base/files.h"
#include "base/hash.h"
#include "sinks/earlier_copies.h"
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
      : bucket_(net::ParseBucketLocation(sink, {"format", "spreadsheet"})), form_(sink) {}

  config::SinkTraits traits() const override {
    return {.as_they_came = !form_.converts(), .exclusive_place = bucket_.location().url()};
  }

  deliver::Receipt Write(const deliver::OutgoingBatch& outgoing, FileSystem& /*files*/) override {
    ObjectMeasure measure;
    const int64_t records = form_.Write(outgoing.view, measure);
    const std::string& feed = outgoing.batch.feed;
    const EarlierCopies::Names names = earlier_.NamesOf(form_, outgoing, [&] { return NamesIn(feed); });
    const net::BucketObject object{
        .key = JoinPath(feed, names.own), .bytes = measure.bytes, .sha256 = measure.digest.Finish()};
    for (const std::string& other : names.alike) {
      if (IsThere({.key = JoinPath(feed, other), .bytes = object.bytes, .sha256 = object.sha256}))
        return {records};
    }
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
  bool IsThere(const net::BucketObject& object) const {
    try {
      return bucket_.HasAlready(object);
    } catch (const net::BucketRefusal&) {
      return false;  // Keys that may not list get 403 for a missing object. Put explains any other cause.
    }
  }

  std::vector<std::string> NamesIn(const std::string& feed) {
    std::vector<std::string> names;
    try {
      for (const net::BucketObject& object : bucket_.List()) {
        if (DirectoryName(object.key) == feed) names.push_back(BaseName(object.key));
      }
    } catch (const net::BucketRefusal&) {
      return {};  // These keys may not list.
    }
    return names;
  }

  net::Bucket bucket_;
  EarlierCopies earlier_;
  FileForm form_;
};

std::shared_ptr<deliver::Sink> MakeBucketSink(const Setting& sink) {
  return std::make_shared<BucketSink>(sink);
}

const deliver::SinkRegistration kS3Sink("s3", MakeBucketSink);
const deliver::SinkRegistration kGcsSink("gcs", MakeBucketSink);
const deliver::SinkRegistration kAzureSink("azure", MakeBucketSink);

}  // namespace
}  // namespace weir::sinks
