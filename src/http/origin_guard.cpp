#include "http/origin_guard.h"

#include <algorithm>

#include "base/text.h"
#include "http/socket.h"

namespace weir::http {

void GuardOrigin(const Request& request, const std::vector<std::string>& hosts, bool loopback) {
  const auto listed = [&](const std::string& name) { return std::ranges::find(hosts, name) != hosts.end(); };
  const std::string authority = ToLower(request.Header("host").value_or(""));
  const std::string host = HostOf(authority);
  const bool known = host == "localhost" || IsIpAddress(host) || listed(host);
  if (!known && (loopback || !hosts.empty())) {
    throw Refusal(403, fmt::format("Weir does not answer to the name `{}`. If it should, list the name under "
                                   "server.hosts in its configuration.",
                                   Shorten(host, 100)));
  }

  bool foreign = false;
  if (const auto origin = request.Header("origin")) {
    const size_t scheme_end = origin->find("://");
    const std::string from = scheme_end == std::string::npos ? "" : ToLower(origin->substr(scheme_end + 3));
    foreign = from.empty() || from != authority;
  }
  // Browsers leave Origin out of a GET, but say where it came from. Following a link to the console is fine.
  const std::string site = request.Header("sec-fetch-site").value_or("none");
  const bool follows_link =
      request.method == "GET" && request.Header("sec-fetch-dest") == "document" && request.path() == "/";
  if (foreign || (site != "none" && site != "same-origin" && !follows_link)) {
    throw Refusal(403, "Weir takes no requests from a web page on another origin.");
  }
}

bool CameThroughProxy(const Request& request) {
  const auto is_mark = [](const auto& header) {
    const std::string& name = header.first;
    return name == "forwarded" || name == "via" || name == "x-real-ip" || name.starts_with("x-forwarded-");
  };
  // Left alone, nginx adds no header and sends the address that it connects to, but it speaks HTTP/1.0.
  const std::string host = HostOf(ToLower(request.Header("host").value_or("localhost")));
  const bool own_name =
      host == "localhost" || host == "::1" || (host.starts_with("127.") && IsIpAddress(host));
  return request.http_1_0 || !own_name || std::ranges::any_of(request.headers, is_mark);
}

}  // namespace weir::http
