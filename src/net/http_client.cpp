#include "net/http_client.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"
#include "net/transfer.h"
#include "net/url.h"

namespace weir::net {
namespace {

struct Download {
  HttpResponse response;
  size_t max_bytes = 0;
  bool too_large = false;
};

size_t TakeBody(char* data, size_t /*item_size*/, size_t size, void* context) {
  auto& download = *static_cast<Download*>(context);
  download.too_large = size > download.max_bytes - download.response.body.size();
  if (download.too_large) return 0;
  download.response.body.append(data, size);
  return size;
}

size_t TakeHeader(char* data, size_t /*item_size*/, size_t size, void* context) {
  constexpr size_t kMostHeaders = 1000;
  Headers& headers = static_cast<Download*>(context)->response.headers;
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {
    headers.clear();  // What came before belonged to an interim response, or to a proxy's.
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    headers.emplace_back(line.substr(0, colon), Trim(line.substr(colon + 1)));
  }
  return headers.size() > kMostHeaders ? 0 : size;
}

bool IsLetterOrDigit(char c) { return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

std::vector<std::string> HeaderLines(const HttpRequest& request) {
  std::vector<std::string> lines;
  // This spares large bodies a round trip, but libcurl would sign the header that it does not send.
  if (!request.signature) lines.emplace_back("Expect:");
  for (const auto& [name, value] : request.headers) {
    if (!IsValidHeader(name, value)) {
      Fail(ErrorCode::kInvalid, "the header '{}' holds a line break or another character that HTTP forbids",
           Printable(name));
    }
    // To libcurl "Name:" removes a header and "Name;" sends it empty.
    lines.push_back(value.empty() ? name + ";" : fmt::format("{}: {}", name, value));
  }
  return lines;
}

}  // namespace

std::optional<std::string> HttpResponse::Header(std::string_view name) const {
  const std::string wanted = ToLower(name);
  for (const auto& [key, value] : headers) {
    if (ToLower(key) == wanted) return value;
  }
  return std::nullopt;
}

bool IsValidHeader(std::string_view name, std::string_view value) {
  const auto in_token = [](char c) {
    return IsLetterOrDigit(c) || std::string_view("!#$%&'*+-.^_`|~").find(c) != std::string_view::npos;
  };
  const auto is_control = [](unsigned char c) { return (c < 0x20 && c != '\t') || c == 0x7f; };
  return !name.empty() && std::all_of(name.begin(), name.end(), in_token) &&
         std::none_of(value.begin(), value.end(), is_control);
}

HttpResponse Send(const HttpRequest& request) {
  if (!IsHttpUrl(request.url))
    Fail(ErrorCode::kInvalid, "expected a URL that starts with http:// or https://");
  if (!IsValidHeader(request.method, "")) Fail(ErrorCode::kInvalid, "that is not an HTTP method");

  Download download{.max_bytes = request.max_response_bytes};
  Transfer transfer(request.url, "http,https", request.ca_file, request.timeout, request.cancel);
  transfer.SetList(CURLOPT_HTTPHEADER, HeaderLines(request));
  if (request.signature) {
    transfer.Set(CURLOPT_AWS_SIGV4, request.signature->scope.c_str());
    transfer.Set(CURLOPT_USERNAME, request.signature->access_key.c_str());
    transfer.Set(CURLOPT_PASSWORD, request.signature->secret_key.c_str());
  }
  transfer.Set(CURLOPT_USERAGENT, "weir");
  if (request.verbatim) {
    transfer.Set(CURLOPT_PATH_AS_IS, 1L);
  } else {
    transfer.Set(CURLOPT_ACCEPT_ENCODING, "");  // The size limit counts the bytes after decoding.
  }
  transfer.Set(CURLOPT_WRITEFUNCTION, TakeBody);
  transfer.Set(CURLOPT_WRITEDATA, &download);
  transfer.Set(CURLOPT_HEADERFUNCTION, TakeHeader);
  transfer.Set(CURLOPT_HEADERDATA, &download);
  if (!request.unix_socket.empty()) {
    transfer.Set(CURLOPT_UNIX_SOCKET_PATH, request.unix_socket.c_str());
    transfer.Set(CURLOPT_PROXY, "");
  }
  if (!request.body.empty() || request.method == "POST" || request.method == "PUT") {
    transfer.Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    transfer.Set(CURLOPT_POSTFIELDS, request.body.data());
  }
  if (request.method == "HEAD") transfer.Set(CURLOPT_NOBODY, 1L);
  transfer.Set(CURLOPT_CUSTOMREQUEST, request.method.c_str());

  const CURLcode code = transfer.Perform();
  if (download.too_large) {
    Fail(ErrorCode::kUnavailable, "the answer from {} is larger than the limit of {}", HostOf(request.url),
         Count(static_cast<int64_t>(request.max_response_bytes), "byte"));
  }
  if (code != CURLE_OK) transfer.FailWith(code);
  download.response.status = transfer.ResponseCode();
  return std::move(download.response);
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (IsLetterOrDigit(c) || c == '-' || c == '.' || c == '_' || c == '~') {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::optional<std::string> PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i];
      continue;
    }
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    if (i + 2 >= text.size() || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2 ||
        byte == 0) {
      return std::nullopt;
    }
    decoded += static_cast<char>(byte);
    i += 2;
  }
  return decoded;
}

std::optional<Time> ParseHttpDate(const std::string& text) {
  const time_t seconds = curl_getdate(text.c_str(), nullptr);
  if (seconds < 0) return std::nullopt;
  return Time(std::chrono::seconds(seconds));
}

std::optional<Duration> RetryAfter(const HttpResponse& response, Time now) {
  constexpr int64_t kMostSeconds = 365 * 24 * 3600;
  const auto text = response.Header("Retry-After");
  if (!text) return std::nullopt;
  if (const auto seconds = ParseInt(*text)) {
    return std::chrono::seconds(std::clamp<int64_t>(*seconds, 0, kMostSeconds));
  }
  if (const auto time = ParseHttpDate(*text)) return std::max(*time - now, Duration(0));
  return std::nullopt;
}

}  // namespace weir::net
