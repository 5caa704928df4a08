#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "time/time.h"

namespace weir::net {

using Headers = std::vector<std::pair<std::string, std::string>>;

// For AWS Signature Version 4.
struct AwsSignature {
  std::string scope;  // As CURLOPT_AWS_SIGV4 takes it.
  std::string access_key;
  std::string secret_key;
};

struct HttpRequest {
  std::string method = "GET";
  std::string url;  // http or https.
  Headers headers;  // A line break in one is refused.
  std::string body;
  std::string unix_socket;  // Connects here instead of to the URL's host.
  std::string ca_file;      // Trusted instead of the system's authorities.
  Duration timeout = std::chrono::seconds(30);
  size_t max_response_bytes = 64 << 20;
  bool verbatim = false;  // Keeps `..` in the path, and leaves a compressed answer compressed.
  const std::atomic<bool>* cancel = nullptr;  // Once it is true, the request fails within about a second.
  std::optional<AwsSignature> signature;
};

struct HttpResponse {
  int status = 0;
  Headers headers;
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
  std::optional<std::string> Header(std::string_view name) const;  // Ignores letter case.
};

// Returns whatever status the server gave, and follows no redirect. Throws Error(kUnavailable) when
// there is no answer; the message names the host only, because the rest of a URL may be a secret.
// Safe on any thread. Each thread keeps its connections open for the next request.
HttpResponse Send(const HttpRequest& request);

std::string PercentEncode(std::string_view text);
std::optional<std::string> PercentDecode(std::string_view text);  // Nothing for a bad escape, or %00.

// Whether Send accepts this name and value.
bool IsValidHeader(std::string_view name, std::string_view value);

std::optional<Time> ParseHttpDate(const std::string& text);  // Sun, 06 Nov 1994 08:49:37 GMT
// How long the response's Retry-After asks the client to wait.
std::optional<Duration> RetryAfter(const HttpResponse& response, Time now);

}  // namespace weir::net
