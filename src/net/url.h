#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace weir::net {

struct UrlParts {
  std::string scheme;  // In lower case, as is the host.
  std::string host;
  std::string port;  // The scheme's own if the URL names none.
  std::string password;
  std::string path;
  std::string query;
};

// Nothing unless it is an absolute URL with a host.
std::optional<UrlParts> ParseUrl(const std::string& url);
bool IsHttpUrl(const std::string& url);

// "host:port", the only part of a URL that is safe to show.
std::string HostOf(const std::string& url);
bool SameOrigin(const std::string& a, const std::string& b);
bool IsLoopbackHost(const std::string& host);

// Where a link leads that was found at `base`. Throws Error(kInvalid).
std::string ResolveUrl(const std::string& base, const std::string& link);
// Adds or replaces one query parameter.
std::string WithParameter(std::string_view url, std::string_view name, std::string_view value);

}  // namespace weir::net
