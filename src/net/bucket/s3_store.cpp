// Not through Arrow's file system, as the other clouds are: that one cannot read a key with two slashes in a
// row, stores no digest with an object, and lists no ETag to tell a rewritten object by.

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <thread>

#include "base/hash.h"
#include "base/text.h"
#include "net/bucket/arrow_clouds.h"
#include "net/bucket/s3_answer.h"
#include "net/bucket/s3_request.h"
#include "net/bucket/store.h"
#include "net/endpoint.h"
#include "net/url.h"

namespace weir::net {
namespace {

constexpr uint64_t kS3PartBytes = 8 << 20;
constexpr uint64_t kS3MostParts = 10'000;
constexpr int kS3Attempts = 4;
constexpr const char* kS3DigestHeader = "x-amz-meta-sha256";

// Servers echo what they were sent, so only a bare word of an answer is ever quoted.
std::string S3Word(std::string text) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
  return text.size() <= 40 && std::ranges::all_of(text, plain) ? std::move(text) : "";
}

std::string S3Text(const HttpResponse& response, const char* element) {
  return S3Answer(response.body).texts[element];
}

// The end of an upload in parts may fail after its status has gone out as 200.
bool S3Succeeded(const S3Request& request, const HttpResponse& response) {
  return response.ok() && (request.method != "POST" || S3Text(response, "Code").empty());
}

bool S3MayPass(const HttpResponse& response) {
  const std::string code = S3Text(response, "Code");
  return (IsPassingStatus(response.status) && response.status != 501) || code == "RequestTimeout" ||
         code == "InternalError" || code == "SlowDown" || code == "BadDigest" || code == "OperationAborted";
}

std::string S3Advice(const BucketLocation& location, const HttpResponse& response, const std::string& code) {
  const std::string region =
      S3Word(response.Header("x-amz-bucket-region").value_or(S3Text(response, "Region")));
  if (code == "NoSuchBucket") return "Create the bucket, or correct its name";
  if (code == "RequestTimeTooSkewed") return "Set this machine's clock";
  if (code == "ExpiredToken" || code == "InvalidToken")
    return "Renew the session token, or use a role or a profile, which Weir renews";
  if (!region.empty() && region != location.region)
    return fmt::format("Set `region: {}` under `s3:`", region);
  if (code == "SignatureDoesNotMatch" || code == "InvalidAccessKeyId")
    return "Check the access key and the secret key";
  return response.status == 403 ? "Check the keys, and what their policy allows" : "";
}

// Servers check the MD5 even where they ignore the signed digest, and Object Lock requires it.
S3Request WithS3Body(S3Request request, std::string_view body) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> md5{};
  unsigned size = 0;
  if (EVP_Digest(body.data(), body.size(), md5.data(), &size, EVP_md5(), nullptr) == 1)
    request.headers["content-md5"] = ToBase64(std::string(md5.begin(), md5.begin() + size));
  request.headers.try_emplace("content-type", "application/octet-stream");
  request.body = body;
  return request;
}

class S3Client {
 public:
  S3Client(BucketLocation place, const std::atomic<bool>* cancel)
      : location(std::move(place)), cancel_(cancel) {}

  // Returns a success, or the status `tolerated`.
  HttpResponse Call(const S3Request& request, int tolerated = 0) const {
    for (int attempt = 1;; ++attempt) {
      HttpRequest http = ToHttp(location, request, Credentials());
      http.cancel = cancel_;
      std::optional<HttpResponse> response;
      try {
        response = Send(http);
      } catch (const Error& error) {
        if (attempt == kS3Attempts || error.code() != ErrorCode::kUnavailable ||
            (cancel_ != nullptr && *cancel_))
          Fail(ErrorCode::kUnavailable, "{} cannot be reached: {}", location.url(), error.what());
      }
      if (response && (S3Succeeded(request, *response) || response->status == tolerated))
        return std::move(*response);
      if (response && (attempt == kS3Attempts || !S3MayPass(*response))) Refused(request, *response);
      std::this_thread::sleep_for(Backoff(attempt, std::chrono::milliseconds(200), std::chrono::seconds(1)));
    }
  }

  // Any web server can say 200.
  [[noreturn]] void Unconfirmed(const char* verb, const std::string& key) const {
    Fail(ErrorCode::kUnavailable, "cannot {} {}: {} does not answer as S3 does. Check the `endpoint`", verb,
         UrlOf(location, key), HostOf(location.endpoint));
  }

  const BucketLocation location;

 private:
  S3Credentials Credentials() const {
    if (location.anonymous) return {};
    S3Credentials found =
        location.credentials.access_key.empty() ? CredentialsOfAwsChain() : location.credentials;
    if (!found.access_key.empty() && !found.secret_key.empty()) return found;
    Fail(ErrorCode::kUnavailable,
         "there are no keys for {}: none in the environment, in an AWS profile, or from a role. Provide one "
         "of "
         "those, or set `access_key` and `secret_key` under `s3:`; a public bucket takes `anonymous: true`",
         location.url());
  }

  [[noreturn]] void Refused(const S3Request& request, const HttpResponse& response) const {
    const std::string url =
        UrlOf(location, request.key.empty() ? "" : request.key.substr(location.prefix.size()));
    const std::string code = S3Word(S3Text(response, "Code"));
    if (code == "NoSuchKey" && !request.key.empty()) Fail(ErrorCode::kNotFound, "{} is missing", url);
    if (code == "InvalidObjectState") FailAsArchived(url);
    const bool reads = request.method == "GET" || request.method == "HEAD";
    const std::string advice = S3Advice(location, response, code);
    throw BucketRefusal(fmt::format(
        "cannot {} {}: {} answered HTTP {}{}{}", request.key.empty() ? "list" : (reads ? "read" : "write"),
        url, HostOf(location.endpoint), response.status, code.empty() ? "" : " (" + code + ")",
        advice.empty() ? "" : ". " + advice));
  }

  const std::atomic<bool>* cancel_;
};

// Asks for one range at a time, so that a broken connection costs only that range.
class S3Download final : public ByteSource {
 public:
  S3Download(S3Client client, std::string key) : client_(std::move(client)), key_(std::move(key)) { Fetch(); }

  const std::string& sha256() const { return sha256_; }

  size_t Read(char* buffer, size_t size) override {
    if (given_ == part_.size() && fetched_ < total_) Fetch();
    const size_t count = part_.copy(buffer, size, given_);
    given_ += count;
    return count;
  }

 private:
  void Fetch() {
    constexpr int kEmptyObject = 416;
    const BucketLocation& location = client_.location;
    const S3Request request{
        .key = location.prefix + key_,
        .headers = {{"range", fmt::format("bytes={}-{}", fetched_, fetched_ + kS3PartBytes - 1)}}};
    HttpResponse response = client_.Call(request, kEmptyObject);
    if (response.status == kEmptyObject) response.body.clear();
    const std::string etag = response.Header("ETag").value_or("");
    const std::string range = response.Header("Content-Range").value_or("");
    if (fetched_ == 0) {
      etag_ = etag;
      total_ = response.status == 206 ? ParseInt(range.substr(range.find('/') + 1)).value_or(0)
                                      : response.body.size();
      sha256_ = response.Header(kS3DigestHeader).value_or("");
    } else if (etag != etag_ || response.status != 206) {
      Fail(ErrorCode::kBusy, "{} changed while it was read", UrlOf(location, key_));
    }
    const bool empty = total_ == 0 && response.body.empty();
    if (response.status == 206 && !empty &&
        range != fmt::format("bytes {}-{}/{}", fetched_, fetched_ + response.body.size() - 1, total_)) {
      Fail(ErrorCode::kUnavailable, "{} sent another part of {} than was asked for",
           HostOf(location.endpoint), UrlOf(location, key_));
    }
    part_ = std::move(response.body);
    given_ = 0;
    fetched_ += part_.size();
  }

  S3Client client_;
  std::string key_;
  std::string sha256_;
  std::string etag_;
  std::string part_;
  size_t given_ = 0;
  uint64_t fetched_ = 0;
  uint64_t total_ = 0;
};

// Sends a small object in one request and a large one in parts. Without Finish, it takes the parts back.
class S3Upload final : public ByteSink {
 public:
  S3Upload(const S3Client& client, const BucketObject& object)
      : client_(client),
        object_(object),
        key_(client.location.prefix + object.key),
        part_bytes_(std::max(kS3PartBytes, object.bytes / kS3MostParts + 1)) {}

  ~S3Upload() override {
    try {
      if (!id_.empty()) S3Client(client_.location, nullptr).Call({"DELETE", key_, {{"uploadId", id_}}});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lifecycle rule removes the parts.
    }
  }

  void Begin() {
    const S3Request request{"POST", key_, {{"uploads", ""}}, {{kS3DigestHeader, object_.sha256}}};
    id_ = S3Text(client_.Call(WithS3Body(request, "")), "UploadId");
    if (id_.empty()) client_.Unconfirmed("write", object_.key);
  }

  void Write(std::string_view bytes) override {
    while (!bytes.empty()) {
      if (part_.size() == part_bytes_) SendPart();
      const std::string_view fitting = bytes.substr(0, part_bytes_ - part_.size());
      part_ += fitting;
      bytes.remove_prefix(fitting.size());
    }
  }

  void Finish() {
    if (id_.empty()) {
      const S3Request whole{.method = "PUT", .key = key_, .headers = {{kS3DigestHeader, object_.sha256}}};
      if (!client_.Call(WithS3Body(whole, part_)).Header("ETag")) client_.Unconfirmed("write", object_.key);
      return;
    }
    SendPart();
    const std::string list = "<CompleteMultipartUpload>" + parts_ + "</CompleteMultipartUpload>";
    const S3Request request{"POST", key_, {{"uploadId", id_}}, {{"content-type", "application/xml"}}, list};
    if (S3Text(client_.Call(request), "ETag").empty()) client_.Unconfirmed("write", object_.key);
    id_.clear();
  }

 private:
  void SendPart() {
    if (id_.empty()) Begin();
    const S3Request request{"PUT", key_, {{"partNumber", std::to_string(++sent_)}, {"uploadId", id_}}};
    parts_ += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", sent_,
                          client_.Call(WithS3Body(request, part_)).Header("ETag").value_or(""));
    part_.clear();
  }

  const S3Client& client_;
  const BucketObject& object_;
  std::string key_;
  uint64_t part_bytes_;
  std::string part_;
  std::string id_;     // Of the upload in parts, while there is one.
  std::string parts_;  // Those sent, as the server wants them listed.
  int sent_ = 0;
};

class S3Store final : public ObjectStore {
 public:
  explicit S3Store(S3Client client) : client_(std::move(client)) {}

  std::vector<BucketObject> List() const override {
    // XML cannot carry every key, so they come percent-encoded.
    S3Request request{.query = {{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", prefix_}}};
    std::vector<BucketObject> objects;
    for (;;) {
      S3Answer page(client_.Call(request).body);
      for (S3Answer::Texts& entry : page.contents) {
        std::string key = entry["Key"];
        if (page.texts["EncodingType"] == "url") key = PercentDecode(ReplaceAll(key, "+", " ")).value_or(key);
        if (!key.starts_with(prefix_)) continue;
        objects.push_back({key.substr(prefix_.size()),
                           static_cast<uint64_t>(ParseInt(entry["Size"]).value_or(0)),
                           ReplaceAll(entry["ETag"], "\"", "")});
      }
      const std::string& more = page.texts["IsTruncated"];
      if (more == "false") return objects;
      const std::string& next = page.texts["NextContinuationToken"];
      if (more != "true" || next.empty() || next == request.query["continuation-token"])
        client_.Unconfirmed("list", "");
      request.query["continuation-token"] = next;
    }
  }

  std::optional<BucketObject> Head(const std::string& key) const override {
    const HttpResponse response = client_.Call({.method = "HEAD", .key = prefix_ + key}, 404);
    if (!response.ok()) return std::nullopt;
    return BucketObject{
        .key = key,
        .bytes = static_cast<uint64_t>(ParseInt(response.Header("Content-Length").value_or("")).value_or(0)),
        .sha256 = response.Header(kS3DigestHeader).value_or("")};
  }

  StoredBytes Get(const std::string& key) const override {
    auto download = std::make_unique<S3Download>(client_, key);
    std::string sha256 = download->sha256();
    return {std::move(download), std::move(sha256)};
  }

  void Put(const BucketObject& object, const std::function<void(ByteSink&)>& write) const override {
    S3Upload upload(client_, object);
    write(upload);
    upload.Finish();
  }

  void TryWriting() const override {
    const BucketObject trial{.key = ".weir-doctor.tmp", .sha256 = Sha256Hex("")};
    S3Upload(client_, trial).Begin();
  }

  void Delete(const std::string& key) const override {
    client_.Call({.method = "DELETE", .key = prefix_ + key}, 404);
  }

 private:
  const S3Client client_;
  const std::string prefix_ = client_.location.prefix;
};

}  // namespace

std::unique_ptr<ObjectStore> OpenS3Store(const BucketLocation& location, const std::atomic<bool>* cancel) {
  return std::make_unique<S3Store>(S3Client(location, cancel));
}

}  // namespace weir::net
