#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/time.h"

namespace weir::net {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method = "GET";
  std::string url;  // http or https.
  Headers headers;  // A line break in one is refused.
  std::string body;
  std::string unix_socket;  // Connects here instead of to the URL's host.
  std::string ca_file;      // Trusted instead of the system's authorities.
  Duration timeout = std::chrono::seconds(30);
  size_t max_response_bytes = 64 << 20;
};

struct HttpResponse {
  int status = 0;
  Headers headers;
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
  std::optional<std::string> Header(std::string_view name) const;  // Ignores letter case.
};

// Returns whatever status the server gave. Throws Error(kUnavailable) when there is no answer; the
// message names the host only, because the rest of a URL may be a secret. Safe on any thread.
HttpResponse Send(const HttpRequest& request);

std::string PercentEncode(std::string_view text);

}  // namespace weir::net
