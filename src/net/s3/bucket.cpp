#include "net/s3/bucket.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <thread>

#include "base/hash.h"
#include "base/text.h"
#include "net/endpoint.h"
#include "net/s3/xml.h"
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

// The end of an upload in parts may fail after its status has gone out as 200.
bool S3Succeeded(const S3Request& request, const HttpResponse& response) {
  return response.ok() && (request.method != "POST" || XmlText(response.body, "Code").empty());
}

bool S3MayPass(const HttpResponse& response) {
  const std::string code = XmlText(response.body, "Code");
  return (IsPassingStatus(response.status) && response.status != 501) || code == "RequestTimeout" ||
         code == "InternalError" || code == "SlowDown" || code == "BadDigest" || code == "OperationAborted";
}

std::string S3Advice(const S3Location& location, const HttpResponse& response, const std::string& code) {
  const std::string region =
      S3Word(response.Header("x-amz-bucket-region").value_or(XmlText(response.body, "Region")));
  if (code == "NoSuchBucket") return "Create the bucket, or correct its name";
  if (code == "RequestTimeTooSkewed") return "Set this machine's clock";
  if (code == "ExpiredToken" || code == "InvalidToken") return "Renew the session token, and restart Weir";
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

}  // namespace

// Asks for one range at a time, so that a broken connection costs only that range.
class S3Bucket::Download final : public ByteSource {
 public:
  Download(S3Bucket bucket, std::string key, std::string sha256)
      : bucket_(std::move(bucket)), key_(std::move(key)), sha256_(std::move(sha256)) {
    Fetch();
  }

  size_t Read(char* buffer, size_t size) override {
    if (given_ == part_.size() && fetched_ < total_) Fetch();
    const size_t count = part_.copy(buffer, size, given_);
    given_ += count;
    return count;
  }

 private:
  void Fetch() {
    constexpr int kEmptyObject = 416;
    const S3Request request{
        .key = bucket_.location_.prefix + key_,
        .headers = {{"range", fmt::format("bytes={}-{}", fetched_, fetched_ + kS3PartBytes - 1)}}};
    HttpResponse response = bucket_.Call(request, kEmptyObject);
    if (response.status == kEmptyObject) response.body.clear();
    const std::string etag = response.Header("ETag").value_or("");
    const std::string range = response.Header("Content-Range").value_or("");
    if (fetched_ == 0) {
      etag_ = etag;
      total_ = response.status == 206 ? ParseInt(range.substr(range.find('/') + 1)).value_or(0)
                                      : response.body.size();
      if (sha256_.empty()) sha256_ = response.Header(kS3DigestHeader).value_or("");
    } else if (etag != etag_ || response.status != 206) {
      Fail(ErrorCode::kBusy, "{} changed while it was read", bucket_.UrlOf(key_));
    }
    const bool empty = total_ == 0 && response.body.empty();
    if (response.status == 206 && !empty &&
        range != fmt::format("bytes {}-{}/{}", fetched_, fetched_ + response.body.size() - 1, total_)) {
      Fail(ErrorCode::kUnavailable, "{} sent another part of {} than was asked for",
           HostOf(bucket_.location_.endpoint), bucket_.UrlOf(key_));
    }
    part_ = std::move(response.body);
    given_ = 0;
    fetched_ += part_.size();
    // Other programs keep other things under that name.
    if (sha256_.size() != 64) return;
    digest_.Write(part_);
    if (fetched_ >= total_ && digest_.Finish() != ToLower(sha256_))
      Fail(ErrorCode::kCorrupt, "{} does not match its SHA-256: it was changed or damaged",
           bucket_.UrlOf(key_));
  }

  S3Bucket bucket_;
  std::string key_;
  std::string sha256_;
  std::string etag_;
  Sha256 digest_;
  std::string part_;
  size_t given_ = 0;
  uint64_t fetched_ = 0;
  uint64_t total_ = 0;
};

// Sends a small object in one request and a large one in parts. Without Finish, it takes the parts back.
class S3Bucket::Upload final : public ByteSink {
 public:
  Upload(const S3Bucket& bucket, const S3Object& object)
      : bucket_(bucket),
        object_(object),
        key_(bucket.location_.prefix + object.key),
        part_bytes_(std::max(kS3PartBytes, object.bytes / kS3MostParts + 1)) {}

  ~Upload() override {
    try {
      if (!id_.empty()) S3Bucket(bucket_.location_).Call({"DELETE", key_, {{"uploadId", id_}}});
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a lifecycle rule removes the parts.
    }
  }

  void Begin() {
    const S3Request request{"POST", key_, {{"uploads", ""}}, {{kS3DigestHeader, object_.sha256}}};
    id_ = XmlText(bucket_.Call(WithS3Body(request, "")).body, "UploadId");
    if (id_.empty()) Unconfirmed();
  }

  void Write(std::string_view bytes) override {
    digest_.Write(bytes);
    while (!bytes.empty()) {
      if (part_.size() == part_bytes_) SendPart();
      const std::string_view fitting = bytes.substr(0, part_bytes_ - part_.size());
      part_ += fitting;
      bytes.remove_prefix(fitting.size());
    }
  }

  void Finish() {
    if (digest_.Finish() != object_.sha256) {
      Fail(ErrorCode::kCorrupt, "the bytes for {} do not match their SHA-256, so it was not written",
           bucket_.UrlOf(object_.key));
    }
    if (id_.empty()) {
      const S3Request whole{.method = "PUT", .key = key_, .headers = {{kS3DigestHeader, object_.sha256}}};
      if (!bucket_.Call(WithS3Body(whole, part_)).Header("ETag")) Unconfirmed();
      return;
    }
    SendPart();
    const std::string list = "<CompleteMultipartUpload>" + parts_ + "</CompleteMultipartUpload>";
    const S3Request request{"POST", key_, {{"uploadId", id_}}, {{"content-type", "application/xml"}}, list};
    if (XmlText(bucket_.Call(request).body, "ETag").empty()) Unconfirmed();
    id_.clear();
  }

 private:
  void SendPart() {
    if (id_.empty()) Begin();
    const S3Request request{"PUT", key_, {{"partNumber", std::to_string(++sent_)}, {"uploadId", id_}}};
    parts_ += fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", sent_,
                          bucket_.Call(WithS3Body(request, part_)).Header("ETag").value_or(""));
    part_.clear();
  }

  // Any web server can say 200.
  [[noreturn]] void Unconfirmed() const {
    Fail(ErrorCode::kUnavailable, "cannot write {}: {} does not answer as S3 does. Check the `endpoint`",
         bucket_.UrlOf(object_.key), HostOf(bucket_.location_.endpoint));
  }

  const S3Bucket& bucket_;
  const S3Object& object_;
  std::string key_;
  uint64_t part_bytes_;
  Sha256 digest_;
  std::string part_;
  std::string id_;     // Of the upload in parts, while there is one.
  std::string parts_;  // Those sent, as the server wants them listed.
  int sent_ = 0;
};

std::string S3Bucket::UrlOf(const std::string& key) const { return location_.url() + Printable(key); }

HttpResponse S3Bucket::Call(const S3Request& request, int tolerated) const {
  if (!location_.anonymous &&
      (location_.credentials.access_key.empty() || location_.credentials.secret_key.empty())) {
    Fail(ErrorCode::kUnavailable,
         "there are no keys for {}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or `access_key` and "
         "`secret_key` under `s3:`; a public bucket takes `anonymous: true`",
         location_.url());
  }
  for (int attempt = 1;; ++attempt) {
    HttpRequest http = SignS3Request(location_, request, SystemClock().Now());
    http.cancel = cancel_;
    std::optional<HttpResponse> response;
    try {
      response = Send(http);
    } catch (const Error& error) {
      if (attempt == kS3Attempts || error.code() != ErrorCode::kUnavailable ||
          (cancel_ != nullptr && *cancel_))
        Fail(ErrorCode::kUnavailable, "{} cannot be reached: {}", location_.url(), error.what());
    }
    if (response && (S3Succeeded(request, *response) || response->status == tolerated))
      return std::move(*response);
    if (response && (attempt == kS3Attempts || !S3MayPass(*response))) Refused(request, *response);
    std::this_thread::sleep_for(Backoff(attempt, std::chrono::milliseconds(200), std::chrono::seconds(1)));
  }
}

void S3Bucket::Refused(const S3Request& request, const HttpResponse& response) const {
  const std::string url =
      request.key.empty() ? location_.url() : UrlOf(request.key.substr(location_.prefix.size()));
  const std::string code = S3Word(XmlText(response.body, "Code"));
  if (code == "NoSuchKey" && !request.key.empty()) Fail(ErrorCode::kNotFound, "{} is missing", url);
  const bool reads = request.method == "GET" || request.method == "HEAD";
  const std::string advice = S3Advice(location_, response, code);
  throw S3Refusal(fmt::format("cannot {} {}: {} answered HTTP {}{}{}",
                              request.key.empty() ? "list" : (reads ? "read" : "write"), url,
                              HostOf(location_.endpoint), response.status,
                              code.empty() ? "" : " (" + code + ")", advice.empty() ? "" : ". " + advice));
}

std::vector<S3Object> S3Bucket::List() const {
  // XML cannot carry every key, so they come percent-encoded.
  S3Request request{.query = {{"list-type", "2"}, {"encoding-type", "url"}, {"prefix", location_.prefix}}};
  std::vector<S3Object> objects;
  for (;;) {
    const std::string page = Call(request).body;
    const bool encoded = XmlText(page, "EncodingType") == "url";
    for (const std::string_view entry : XmlElements(page, "Contents")) {
      std::string key = XmlText(entry, "Key");
      if (encoded) key = PercentDecode(ReplaceAll(key, "+", " ")).value_or(key);
      if (!key.starts_with(location_.prefix)) continue;
      objects.push_back({key.substr(location_.prefix.size()),
                         static_cast<uint64_t>(ParseInt(XmlText(entry, "Size")).value_or(0)),
                         XmlText(entry, "ETag")});
    }
    const std::string more = XmlText(page, "IsTruncated");
    if (more == "false") return objects;
    const std::string next = XmlText(page, "NextContinuationToken");
    if (more != "true" || next.empty() || next == request.query["continuation-token"]) {
      Fail(ErrorCode::kUnavailable, "cannot list {}: {} does not answer as S3 does. Check the `endpoint`",
           location_.url(), HostOf(location_.endpoint));
    }
    request.query["continuation-token"] = next;
  }
}

std::optional<S3Object> S3Bucket::Head(const std::string& key) const {
  const HttpResponse response = Call({.method = "HEAD", .key = location_.prefix + key}, 404);
  if (!response.ok()) return std::nullopt;
  return S3Object{key,
                  static_cast<uint64_t>(ParseInt(response.Header("Content-Length").value_or("")).value_or(0)),
                  response.Header("ETag").value_or(""), response.Header(kS3DigestHeader).value_or("")};
}

std::unique_ptr<ByteSource> S3Bucket::Get(const std::string& key, const std::string& sha256) const {
  return std::make_unique<Download>(*this, key, sha256);
}

void S3Bucket::Put(const S3Object& object, const std::function<void(ByteSink&)>& write) const {
  Upload upload(*this, object);
  write(upload);
  upload.Finish();
}

void S3Bucket::Put(const std::string& key, std::string_view bytes) const {
  Put({.key = key, .bytes = bytes.size(), .sha256 = Sha256Hex(bytes)},
      [&](ByteSink& out) { out.Write(bytes); });
}

std::string S3Bucket::TryWriting() const {
  const S3Object trial{.key = ".weir-doctor.tmp", .sha256 = Sha256Hex("")};
  Upload(*this, trial).Begin();
  return location_.url() + " can be written";
}

void S3Bucket::Delete(const std::string& key) const {
  Call({.method = "DELETE", .key = location_.prefix + key}, 404);
}

}  // namespace weir::net
