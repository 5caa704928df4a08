#include "net/s3/bucket.h"

#include <fnmatch.h>

#include <map>

#include "base/files.h"
#include "base/spool.h"
#include "base/text.h"
#include "record/batch_files.h"
#include "sources/seen.h"
#include "sources/source.h"

namespace weir::sources {
namespace {

constexpr Duration kBetweenObjectRefusals = std::chrono::minutes(15);

struct BucketSourceOptions {
  net::S3Location location;
  std::string pattern = "*";
  std::string marker;  // If set, an object is ready once its key with this ending exists too.
};

BucketSourceOptions ParseBucketSource(const Setting& source) {
  BucketSourceOptions options{.location = net::ParseS3Location(source, {"every", "pattern", "marker"})};
  if (source["pattern"]) options.pattern = source["pattern"].AsString();
  if (source["marker"]) options.marker = source["marker"].AsString();
  return options;
}

using ObjectSignatures = std::map<std::string, std::string>;  // By key.

ObjectSignatures ListObjects(const net::S3Bucket& bucket) {
  ObjectSignatures objects;
  for (const net::S3Object& object : bucket.List()) {
    objects[object.key] = fmt::format("{}@{}", object.bytes, ReplaceAll(object.etag, "\"", ""));
  }
  return objects;
}

std::vector<record::BatchFile> WatchedObjects(const BucketSourceOptions& options,
                                              const ObjectSignatures& objects) {
  std::vector<std::string> keys;
  for (const auto& [key, signature] : objects) {
    const bool is_marker = !options.marker.empty() && key.ends_with(options.marker);
    if (!is_marker && fnmatch(options.pattern.c_str(), BaseName(key).c_str(), 0) == 0) keys.push_back(key);
  }
  return record::SortBatchPaths(keys);
}

// One look at the prefix. The state has a SeenEntry for each object.
class BucketPass {
 public:
  BucketPass(const BucketSourceOptions& options, const SourceContext& context, SourceIntake& intake)
      : options_(options),
        context_(context),
        intake_(intake),
        bucket_(options.location, context.cancel),
        objects_(ListObjects(bucket_)) {}

  std::vector<SourceNotice> Run() {
    const Json before = intake_.State();
    const SeenEntries known(before["objects"], context_.clock.Now());
    Json entries = Json::Object();
    std::exception_ptr failure;
    for (const record::BatchFile& object : WatchedObjects(options_, objects_)) {
      SeenEntry entry = known.Of(object.path);
      try {
        if (!failure) Visit(object, entry);
      } catch (const Error&) {
        failure = std::current_exception();  // What has landed is saved first, so that it is fetched once.
      }
      entries.members().push_back({object.path, std::move(entry).Stored()});
    }
    const Json after = Json::Object({{"objects", std::move(entries)}});
    if (after != before) intake_.Save(after);
    if (failure) std::rethrow_exception(failure);
    return std::move(notices_);
  }

 private:
  void Visit(const record::BatchFile& object, SeenEntry& entry) {
    entry.See(objects_.at(object.path));
    if (entry.IsDueAgain(kBetweenObjectRefusals)) Land(object.path, entry);
    if (entry.waiting() && !(object.date && earlier_object_waits_)) Offer(object, entry);
    if (entry.refused()) notices_.push_back({Printable(object.path), entry.refusal()});
  }

  void Offer(const record::BatchFile& object, SeenEntry& entry) {
    if (objects_.contains(object.path + options_.marker) && Land(object.path, entry)) {
      entry.StopWaiting();
    } else if (!entry.overdue()) {
      earlier_object_waits_ = earlier_object_waits_ || object.date.has_value();
    } else {
      notices_.push_back(
          {Printable(object.path),
           fmt::format("{} has been unfinished for over {}; later objects no longer wait for it",
                       bucket_.UrlOf(object.path), FormatDuration(kLongestUnfinished))});
    }
  }

  // False if it has to be offered again.
  bool Land(const std::string& key, SeenEntry& entry) {
    const auto refuse = [&](const Error& error) {
      entry.Refuse(bucket_.UrlOf(key), error);
      return true;
    };
    // Whole, before it lands: the log waits for no network.
    const auto spool = std::make_shared<Spool>(context_.files, DirectoryName(context_.spool_path));
    try {
      Copy(*bucket_.Get(key), *spool);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kNotFound || error.code() == ErrorCode::kBusy) return false;
      if (error.code() == ErrorCode::kCorrupt) return refuse(error);
      throw;
    }
    try {
      intake_.Land(ReplaceAll(key, "/", "-"), *spool->Open(), nullptr);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kInvalid) return refuse(error);
      throw;
    }
    entry.ForgetRefusal();
    return true;
  }

  const BucketSourceOptions& options_;
  const SourceContext& context_;
  SourceIntake& intake_;
  net::S3Bucket bucket_;
  ObjectSignatures objects_;
  bool earlier_object_waits_ = false;
  std::vector<SourceNotice> notices_;
};

class BucketSource final : public Source {
 public:
  explicit BucketSource(const Setting& source) : options_(ParseBucketSource(source)) {}

  std::vector<SourceNotice> Fetch(const SourceContext& context, SourceIntake& intake) const override {
    context.PrepareSpool();
    return BucketPass(options_, context, intake).Run();
  }

  std::optional<std::string> Check(const SourceContext& /*context*/) const override {
    const net::S3Bucket bucket(options_.location);
    const std::vector<record::BatchFile> objects = WatchedObjects(options_, ListObjects(bucket));
    if (!objects.empty()) bucket.Get(objects.back().path);  // Keys may be allowed to list and not to read.
    return fmt::format("{} holds {}", options_.location.url(), Count(std::ssize(objects), "matching object"));
  }

  Duration default_every() const override { return std::chrono::minutes(1); }
  std::optional<net::S3Location> bucket() const override { return options_.location; }

 private:
  const BucketSourceOptions options_;
};

const SourceRegistration kBucketSource({.key = "s3", .rank = 4, .make = [](const Setting& source) {
                                          return std::make_unique<BucketSource>(source);
                                        }});

}  // namespace
}  // namespace weir::sources
