#include "net/bucket/bucket.h"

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
  net::BucketLocation location;
  std::string pattern = "*";
  std::string marker;  // If set, an object is ready once its key with this ending exists too.
};

BucketSourceOptions ParseBucketSource(const Setting& source) {
  BucketSourceOptions options{.location = net::ParseBucketLocation(source, {"every", "pattern", "marker"})};
  if (source["pattern"]) options.pattern = source["pattern"].AsString();
  if (source["marker"]) options.marker = source["marker"].AsString();
  return options;
}

using ObjectsByKey = std::map<std::string, net::BucketObject>;

ObjectsByKey ListObjects(const net::Bucket& bucket) {
  ObjectsByKey objects;
  for (const net::BucketObject& object : bucket.List()) objects[object.key] = object;
  return objects;
}

std::vector<record::BatchFile> WatchedObjects(const BucketSourceOptions& options,
                                              const ObjectsByKey& objects) {
  std::vector<std::string> keys;
  for (const auto& [key, object] : objects) {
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
    const net::BucketObject& listed = objects_.at(object.path);
    entry.See(fmt::format("{}@{}", listed.bytes, listed.version));
    if (entry.IsDueAgain(kBetweenObjectRefusals)) Land(object.path, entry);
    if (entry.waiting() && !(object.date && earlier_object_waits_)) Offer(object, entry);
    if (entry.refused()) notices_.push_back({Printable(object.path), entry.refusal()});
  }

  void Offer(const record::BatchFile& object, SeenEntry& entry) {
    const bool ready = options_.marker.empty() ? !objects_.at(object.path).unfinished
                                               : objects_.contains(object.path + options_.marker);
    if (ready && Land(object.path, entry)) {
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
      if (error.code() == ErrorCode::kCorrupt || error.code() == ErrorCode::kRefused) return refuse(error);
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
  net::Bucket bucket_;
  ObjectsByKey objects_;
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
    const net::Bucket bucket(options_.location);
    const std::vector<record::BatchFile> objects = WatchedObjects(options_, ListObjects(bucket));
    if (!objects.empty()) bucket.Get(objects.back().path);  // Keys may be allowed to list and not to read.
    return fmt::format("{} holds {}", options_.location.url(), Count(std::ssize(objects), "matching object"));
  }

  Duration default_every() const override { return std::chrono::minutes(1); }
  std::optional<net::BucketLocation> bucket() const override { return options_.location; }

 private:
  const BucketSourceOptions options_;
};

std::unique_ptr<Source> MakeBucketSource(const Setting& source) {
  return std::make_unique<BucketSource>(source);
}

const SourceRegistration kS3Source({.key = "s3", .rank = 4, .make = MakeBucketSource});
const SourceRegistration kGcsSource({.key = "gcs", .rank = 5, .make = MakeBucketSource});
const SourceRegistration kAzureSource({.key = "azure", .rank = 5, .make = MakeBucketSource});

}  // namespace
}  // namespace weir::sources
