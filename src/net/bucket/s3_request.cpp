#include "net/bucket/s3_request.h"

#include <utility>

#include "base/hash.h"
#include "base/text.h"

namespace weir::net {

// libcurl 7.88 signs the query in the order given, and sends no digest of the body. S3 needs both.
HttpRequest ToHttp(const BucketLocation& location, S3Request request, const S3Credentials& credentials) {
  std::string url = location.endpoint;
  std::string path = "/" + ReplaceAll(PercentEncode(request.key), "%2F", "/");
  if (location.path_style) {
    path = "/" + location.bucket + (request.key.empty() ? "" : path);
  } else {
    url.insert(url.find("://") + 3, location.bucket + ".");
  }
  url += path;
  for (char before = '?'; const auto& [name, value] : request.query)
    url += std::exchange(before, '&') + name + "=" + PercentEncode(value);

  std::optional<AwsSignature> signature;
  if (!credentials.access_key.empty()) {
    signature = {"aws:amz:" + location.region + ":s3", credentials.access_key, credentials.secret_key};
    request.headers["x-amz-content-sha256"] = Sha256Hex(request.body);
    if (!credentials.session_token.empty())
      request.headers["x-amz-security-token"] = credentials.session_token;
  }
  return {.method = request.method,
          .url = std::move(url),
          .headers = {request.headers.begin(), request.headers.end()},
          .body = std::string(request.body),
          .ca_file = location.ca_file,
          .timeout = location.timeout,
          .verbatim = true,
          .signature = std::move(signature)};
}

}  // namespace weir::net
