#pragma once

#include <string>
#include <string_view>

#include "base/setting.h"
#include "net/http_client.h"

namespace weir::net {

// An HTTP address from the configuration. Its URL and headers may be secrets.
struct Endpoint {
  std::string url;
  Headers headers;
  std::string ca_file;
  Duration timeout = std::chrono::seconds(30);
  std::string signing_key;  // Raw bytes. Empty: webhooks are not signed.

  // The configured headers replace `defaults` of the same name.
  HttpRequest Request(std::string method, const Headers& defaults = {}) const;
};

// Reads `url`, and whichever of headers, ca_file, timeout and secret `options` has. No complaint
// quotes a value.
Endpoint ParseEndpoint(const Setting& url, const Setting& options, Duration default_timeout);

// Adds the header for `token`, or for `user` and `password`, if `options` has them.
void AddAuthorization(const Setting& options, Endpoint& endpoint);

Duration ParseInterval(const Setting& setting);  // A duration above zero.

// Adds the headers of the Standard Webhooks specification. A retry must repeat `id`.
HttpRequest WebhookRequest(const Endpoint& endpoint, const std::string& id, std::string body, Time now,
                           const std::string& content_type = "application/json");

// Whether the same request may succeed later.
bool IsPassingStatus(int status);
// "hooks.example.com:443 answered HTTP 404 (no_service)". The body is quoted only if it is such a
// bare word, because servers echo what they were sent.
std::string DescribeRefusal(const std::string& url, const HttpResponse& response);

// The wait after the `failures`th failure in a row: `first`, doubling up to `longest`, less a random
// share of up to a quarter.
Duration Backoff(int64_t failures, Duration first, Duration longest);

// Connects, with TLS if the URL says so, and sends no request. Throws Error(kUnavailable).
void CheckConnection(const Endpoint& endpoint);

}  // namespace weir::net
