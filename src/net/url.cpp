#include "net/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "net/http_client.h"

namespace weir::net {
namespace {

using UrlHandle = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

UrlHandle OpenUrl(const std::string& url) {
  UrlHandle handle(curl_url(), curl_url_cleanup);
  if (url.find('\0') != std::string::npos ||
      curl_url_set(handle.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) {
    handle.reset();
  }
  return handle;
}

std::string UrlPart(const UrlHandle& handle, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(handle.get(), part, &text, flags) != CURLUE_OK) return {};
  std::string copy = text;
  curl_free(text);
  return copy;
}

}  // namespace

std::optional<UrlParts> ParseUrl(const std::string& url) {
  const UrlHandle handle = OpenUrl(url);
  if (!handle || UrlPart(handle, CURLUPART_HOST).empty()) return std::nullopt;
  return UrlParts{.scheme = ToLower(UrlPart(handle, CURLUPART_SCHEME)),
                  .host = ToLower(UrlPart(handle, CURLUPART_HOST)),
                  .port = UrlPart(handle, CURLUPART_PORT, CURLU_DEFAULT_PORT),
                  .password = UrlPart(handle, CURLUPART_PASSWORD, CURLU_URLDECODE),
                  .path = UrlPart(handle, CURLUPART_PATH),
                  .query = UrlPart(handle, CURLUPART_QUERY)};
}

bool IsHttpUrl(const std::string& url) {
  const auto parts = ParseUrl(url);
  return parts && (parts->scheme == "http" || parts->scheme == "https");
}

std::string HostOf(const std::string& url) {
  const auto parts = ParseUrl(url);
  return parts ? parts->host + ":" + parts->port : "an invalid URL";
}

bool SameOrigin(const std::string& a, const std::string& b) {
  const auto first = ParseUrl(a);
  const auto second = ParseUrl(b);
  return first && second && first->scheme == second->scheme && first->host == second->host &&
         first->port == second->port;
}

bool IsLoopbackHost(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  return host == "localhost" || host == "[::1]";
}

std::string ResolveUrl(const std::string& base, const std::string& link) {
  const UrlHandle handle = OpenUrl(base);
  if (!handle || curl_url_set(handle.get(), CURLUPART_URL, link.c_str(), 0) != CURLUE_OK) {
    Fail(ErrorCode::kInvalid, "{} gave a link that is not a URL", HostOf(base));
  }
  return UrlPart(handle, CURLUPART_URL);
}

std::string WithParameter(std::string_view url, std::string_view name, std::string_view value) {
  url = url.substr(0, url.find('#'));
  const size_t mark = url.find('?');
  const std::string prefix = PercentEncode(name) + "=";
  std::vector<std::string> pairs;
  if (mark != std::string_view::npos) pairs = Split(url.substr(mark + 1), '&');
  std::erase_if(pairs, [&](const std::string& pair) {
    return pair.empty() || pair.starts_with(prefix) || pair.starts_with(std::string(name) + "=");
  });
  pairs.push_back(prefix + PercentEncode(value));
  return fmt::format("{}?{}", url.substr(0, mark), Join(pairs, "&"));
}

}  // namespace weir::net
