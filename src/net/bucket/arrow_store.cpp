// GCS and Azure Blob Storage, through Arrow's file systems.
#include <arrow/filesystem/filesystem.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "net/bucket/arrow_clouds.h"
#include "net/bucket/store.h"

namespace weir::net {
namespace {

constexpr size_t kCloudPartBytes = 8 << 20;

// Without the requests that the libraries repeat, and without any URL's query, which may be a signature.
std::string CauseOf(const arrow::Status& status) {
  std::string cause = status.message();
  if (const size_t azure = cause.find("Azure Error: "); azure != std::string::npos)
    cause = cause.substr(azure, cause.find('\n', azure) - azure);
  std::vector<std::string> words =
      Split(ReplaceAll(cause.substr(0, cause.find(" error_info=")), "\n", " "), ' ');
  for (std::string& word : words) word.resize(std::min(word.size(), word.find('?')));
  return Printable(Shorten(Trim(Join(words, " ")), 500));
}

// One object, or with an empty key the prefix.
class CloudPath {
 public:
  CloudPath(const BucketLocation& location, const std::string& key, const std::atomic<bool>* cancel)
      : url(UrlOf(location, key)),
        path(location.bucket + "/" + location.prefix + key),
        files(FileSystemOf(location)),
        cancel_(cancel) {}

  // Azure's library throws where it cannot connect or log in, and Arrow lets that through.
  template <typename Call>
  auto Try(const char* verb, const Call& call) const {
    if (cancel_ != nullptr && *cancel_) Fail(ErrorCode::kUnavailable, "the request for {} was stopped", url);
    const auto result = [&]() -> decltype(call()) {
      try {
        return call();
      } catch (const std::exception& error) {
        return arrow::Status::IOError(error.what());
      }
    }();
    if constexpr (std::is_same_v<decltype(call()), arrow::Status>) {
      Check(verb, result);
    } else {
      Check(verb, result.status());
      return *result;
    }
  }

  arrow::fs::FileInfo Info() const {
    return Try("read", [&] { return files.GetFileInfo(path); });
  }

  const std::string url;
  const std::string path;
  arrow::fs::FileSystem& files;

 private:
  void Check(const char* verb, const arrow::Status& status) const {
    if (status.ok()) return;
    const auto says = [&](const char* words) { return status.message().find(words) != std::string::npos; };
    if (says("BlobArchived")) FailAsArchived(url);
    if (says("Empty path component"))
      Fail(ErrorCode::kRefused, "{} has two slashes in a row, which Weir reads only in S3. Rename it", url);
    const std::string message = fmt::format("cannot {} {}: {}", verb, url, CauseOf(status));
    if (says("PERMISSION_DENIED") || says("Authorization")) throw BucketRefusal(message);
    throw Error(ErrorCode::kUnavailable, message);
  }

  const std::atomic<bool>* cancel_;
};

class CloudDownload final : public ByteSource {
 public:
  explicit CloudDownload(CloudPath object) : object_(std::move(object)), file_(Open()) { Fetch(); }

  size_t Read(char* buffer, size_t size) override {
    if (given_ == part_.size() && !ended_) Fetch();
    const size_t count = part_.copy(buffer, size, given_);
    given_ += count;
    return count;
  }

 private:
  std::shared_ptr<arrow::io::RandomAccessFile> Open() const {
    try {
      return object_.Try("read", [&] { return object_.files.OpenInputFile(object_.path); });
    } catch (const Error&) {
      if (!object_.Info().IsFile()) Fail(ErrorCode::kNotFound, "{} is missing", object_.url);
      throw;
    }
  }

  std::string VersionOf(arrow::io::RandomAccessFile& file) const {
    const auto metadata = object_.Try("read", [&] { return file.ReadMetadata(); });
    return metadata->Get("ETag").ValueOr("") + metadata->Get("generation").ValueOr("");
  }

  // Nothing ties Azure's ranges to one version, so the version is compared at the end.
  void Fetch() {
    part_.resize(kCloudPartBytes);
    part_.resize(object_.Try("read", [&] { return file_->Read(kCloudPartBytes, part_.data()); }));
    given_ = 0;
    ended_ = part_.size() < kCloudPartBytes;
    if (ended_ && VersionOf(*Open()) != VersionOf(*file_))
      Fail(ErrorCode::kBusy, "{} changed while it was read", object_.url);
  }

  CloudPath object_;
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::string part_;
  size_t given_ = 0;
  bool ended_ = false;
};

// Arrow's streams show an Azure blob empty from the start, and finish a GCS object that is abandoned. So the
// bytes go to a name that readers skip, and the server copies them from there.
class CloudUpload final : public ByteSink {
 public:
  CloudUpload(const BucketLocation& location, const std::atomic<bool>* cancel)
      : staged_(location, "_temporary/" + ToHex(RandomBytes(16)), cancel),
        stream_(staged_.Try("write", [&] { return staged_.files.OpenOutputStream(staged_.path); })) {}

  ~CloudUpload() override {
    try {
      std::ignore = stream_->Abort();
      if (!removed_) std::ignore = staged_.files.DeleteFile(staged_.path);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lifecycle rule removes it.
    }
  }

  void Write(std::string_view bytes) override {
    staged_.Try("write", [&] { return stream_->Write(bytes); });
  }

  void Finish(const CloudPath* target) {
    staged_.Try("write", [&] { return stream_->Close(); });
    if (target != nullptr)
      target->Try("write", [&] { return target->files.CopyFile(staged_.path, target->path); });
    staged_.Try("delete", [&] { return staged_.files.DeleteFile(staged_.path); });
    removed_ = true;
  }

 private:
  CloudPath staged_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
  bool removed_ = false;
};

class ArrowStore final : public ObjectStore {
 public:
  ArrowStore(BucketLocation location, const std::atomic<bool>* cancel)
      : location_(std::move(location)), cancel_(cancel) {}

  std::vector<BucketObject> List() const override {
    const CloudPath root = At("");
    arrow::fs::FileSelector all;
    all.base_dir = root.path.substr(0, root.path.size() - 1);
    all.recursive = all.allow_not_found = true;
    std::vector<BucketObject> objects;
    for (const arrow::fs::FileInfo& info : root.Try("list", [&] { return root.files.GetFileInfo(all); })) {
      if (!info.IsFile()) continue;
      objects.push_back({.key = info.path().substr(root.path.size()),
                         .bytes = static_cast<uint64_t>(info.size()),
                         .version = std::to_string(info.mtime().time_since_epoch().count()),
                         .unfinished = location_.cloud == Cloud::kAzure && info.size() == 0});
    }
    if (objects.empty()) RequireBucket(root);
    std::ranges::sort(objects, {}, &BucketObject::key);
    return objects;
  }

  std::optional<BucketObject> Head(const std::string& key) const override {
    const arrow::fs::FileInfo info = At(key).Info();
    if (!info.IsFile()) return std::nullopt;
    return BucketObject{key, static_cast<uint64_t>(info.size())};
  }

  StoredBytes Get(const std::string& key) const override {
    return {std::make_unique<CloudDownload>(At(key))};
  }

  void Put(const BucketObject& object, const std::function<void(ByteSink&)>& write) const override {
    const CloudPath target = At(object.key);
    CloudUpload upload(location_, cancel_);
    write(upload);
    upload.Finish(&target);
  }

  void TryWriting() const override { CloudUpload(location_, cancel_).Finish(nullptr); }

  void Delete(const std::string& key) const override {
    const CloudPath object = At(key);
    if (object.Info().IsFile()) object.Try("delete", [&] { return object.files.DeleteFile(object.path); });
  }

 private:
  CloudPath At(const std::string& key) const { return {location_, key, cancel_}; }

  // A role that may read objects need not be allowed to look at their bucket.
  void RequireBucket(const CloudPath& root) const {
    const auto info = root.files.GetFileInfo(location_.bucket);
    if (!info.ok() || info->type() != arrow::fs::FileType::NotFound) return;
    throw BucketRefusal(fmt::format("cannot list {}: there is no {}. Create it, or correct its name",
                                    root.url, location_.bucket));
  }

  BucketLocation location_;
  const std::atomic<bool>* cancel_;
};

}  // namespace

std::unique_ptr<ObjectStore> OpenArrowStore(const BucketLocation& location, const std::atomic<bool>* cancel) {
  return std::make_unique<ArrowStore>(location, cancel);
}

}  // namespace weir::net
