#include "net/s3/request.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/text.h"

namespace weir::net {
namespace {

std::string S3Authorization(const S3Location& location, const S3Request& request, const std::string& path,
                            const std::string& query) {
  std::string lines;
  std::vector<std::string> names;
  for (const auto& [name, value] : request.headers) {
    lines += fmt::format("{}:{}\n", name, value);
    names.push_back(name);
  }
  const std::string signed_names = Join(names, ";");
  const std::string canonical = Join(
      {request.method, path, query, lines, signed_names, request.headers.at("x-amz-content-sha256")}, "\n");

  const std::string& stamp = request.headers.at("x-amz-date");
  const std::vector<std::string> steps = {stamp.substr(0, stamp.find('T')), location.region, "s3",
                                          "aws4_request"};
  std::string key = "AWS4" + location.credentials.secret_key;
  for (const std::string& step : steps) key = HmacSha256(key, step);
  const std::string scope = Join(steps, "/");
  const std::string signature =
      HmacSha256(key, Join({"AWS4-HMAC-SHA256", stamp, scope, Sha256Hex(canonical)}, "\n"));
  return fmt::format("AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}",
                     location.credentials.access_key, scope, signed_names, ToHex(signature));
}

}  // namespace

HttpRequest SignS3Request(const S3Location& location, S3Request request, Time now) {
  const size_t host_at = location.endpoint.find("://") + 3;
  const std::string host =
      (location.path_style ? "" : location.bucket + ".") + location.endpoint.substr(host_at);
  std::string path = "/" + ReplaceAll(PercentEncode(request.key), "%2F", "/");
  if (location.path_style) path = "/" + location.bucket + (request.key.empty() ? "" : path);
  std::vector<std::string> pairs;
  pairs.reserve(request.query.size());
  for (const auto& [name, value] : request.query) pairs.push_back(name + "=" + PercentEncode(value));
  const std::string query = Join(pairs, "&");

  request.headers["host"] = host;
  if (!location.anonymous) {
    const std::string time = FormatTime(std::chrono::floor<std::chrono::seconds>(now));
    request.headers["x-amz-date"] = ReplaceAll(ReplaceAll(time, "-", ""), ":", "");
    request.headers["x-amz-content-sha256"] = Sha256Hex(request.body);
    if (!location.credentials.session_token.empty())
      request.headers["x-amz-security-token"] = location.credentials.session_token;
    std::string authorization = S3Authorization(location, request, path, query);
    request.headers["authorization"] = std::move(authorization);
  }
  return {.method = request.method,
          .url = location.endpoint.substr(0, host_at) + host + path + (query.empty() ? "" : "?" + query),
          .headers = {request.headers.begin(), request.headers.end()},
          .body = std::string(request.body),
          .ca_file = location.ca_file,
          .timeout = location.timeout,
          .verbatim = true};
}

}  // namespace weir::net
