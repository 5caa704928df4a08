#include "net/endpoint.h"

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "net/transfer.h"
#include "net/url.h"

namespace weir::net {
namespace {

std::string ParseSigningKey(const Setting& secret) {
  constexpr std::string_view kEncoded = "whsec_";
  std::string key = secret.AsString();
  if (key.starts_with(kEncoded)) {
    try {
      key = FromBase64(key.substr(kEncoded.size()));
    } catch (const Error&) {
      secret.Refuse("what follows whsec_ must be base64");
    }
  }
  if (key.empty()) secret.Refuse("is empty; leave it out to send unsigned requests");
  return key;
}

}  // namespace

HttpRequest Endpoint::Request(std::string method, const Headers& defaults) const {
  HttpRequest request{
      .method = std::move(method), .url = url, .headers = headers, .ca_file = ca_file, .timeout = timeout};
  for (const auto& header : defaults) {
    const auto same_name = [&](const auto& given) { return ToLower(given.first) == ToLower(header.first); };
    if (std::none_of(headers.begin(), headers.end(), same_name)) request.headers.push_back(header);
  }
  return request;
}

Endpoint ParseEndpoint(const Setting& url, const Setting& options, Duration default_timeout) {
  Endpoint endpoint{.url = std::string(Trim(url.AsString())), .timeout = default_timeout};
  if (!IsHttpUrl(endpoint.url)) url.Refuse("expected a URL that starts with http:// or https://");
  for (const Setting& header : options["headers"].Entries()) {
    const std::string value(Trim(header.AsString()));
    if (!IsValidHeader(header.key(), value)) header.Refuse("holds a character that an HTTP header may not");
    endpoint.headers.emplace_back(header.key(), value);
  }
  if (options["ca_file"]) endpoint.ca_file = options["ca_file"].AsPath();
  if (options["timeout"]) endpoint.timeout = ParseInterval(options["timeout"]);
  if (options.Has("secret")) endpoint.signing_key = ParseSigningKey(options["secret"]);
  return endpoint;
}

void AddAuthorization(const Setting& options, Endpoint& endpoint) {
  if (options["token"] && options["user"]) options["token"].Refuse("give a token or a user, not both");
  if (options["token"])
    endpoint.headers.emplace_back("Authorization",
                                  "Bearer " + std::string(Trim(options["token"].AsString())));
  if (options["user"] || options["password"]) {
    const std::string pair =
        options.Require("user").AsString() + ":" + options.Require("password").AsString();
    endpoint.headers.emplace_back("Authorization", "Basic " + ToBase64(pair));
  }
}

Duration ParseInterval(const Setting& setting) {
  const Duration interval = AsDuration(setting);
  if (interval <= Duration(0)) setting.Refuse("must be longer than zero");
  return interval;
}

HttpRequest WebhookRequest(const Endpoint& endpoint, const std::string& id, std::string body, Time now,
                           const std::string& content_type) {
  HttpRequest request = endpoint.Request("POST", {{"Content-Type", content_type}});
  const std::string timestamp = std::to_string(ToMillis(now) / 1000);
  request.headers.emplace_back("Webhook-Id", id);
  request.headers.emplace_back("Webhook-Timestamp", timestamp);
  if (!endpoint.signing_key.empty()) {
    const std::string mac = HmacSha256(endpoint.signing_key, fmt::format("{}.{}.{}", id, timestamp, body));
    request.headers.emplace_back("Webhook-Signature", "v1," + ToBase64(mac));
  }
  request.body = std::move(body);
  return request;
}

bool IsPassingStatus(int status) { return status == 408 || status == 425 || status == 429 || status >= 500; }

std::string DescribeRefusal(const std::string& url, const HttpResponse& response) {
  const std::string_view word = Trim(response.body);
  const bool bare = word.size() <= 32 && word.find('_') != std::string_view::npos &&
                    word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string_view::npos &&
                    url.find(word) == std::string::npos;
  return fmt::format("{} answered HTTP {}{}", HostOf(url), response.status,
                     bare ? fmt::format(" ({})", word) : "");
}

Duration Backoff(int64_t failures, Duration first, Duration longest) {
  const Duration full = std::min(longest, first * (int64_t{1} << std::clamp<int64_t>(failures - 1, 0, 20)));
  return full - full * static_cast<unsigned char>(RandomBytes(1)[0]) / 1024;
}

void CheckConnection(const Endpoint& endpoint) {
  Transfer transfer(endpoint.url, "http,https", endpoint.ca_file, endpoint.timeout, nullptr);
  transfer.Set(CURLOPT_CONNECT_ONLY, 1L);
  transfer.Set(CURLOPT_FRESH_CONNECT, 1L);
  transfer.Set(CURLOPT_FORBID_REUSE, 1L);
  if (const CURLcode code = transfer.Perform(); code != CURLE_OK) transfer.FailWith(code);
}

}  // namespace weir::net
