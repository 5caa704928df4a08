#include "http/message.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "net/http_client.h"

namespace weir::http {
namespace {

struct ErrorKind {
  ErrorCode code;
  std::string_view name;
  int status;
};

constexpr std::array<ErrorKind, 7> kErrorKinds{{{ErrorCode::kInvalid, "invalid", 400},
                                                {ErrorCode::kNotFound, "not_found", 404},
                                                {ErrorCode::kRefused, "refused", 409},
                                                {ErrorCode::kBusy, "busy", 429},
                                                {ErrorCode::kUnavailable, "unavailable", 503},
                                                {ErrorCode::kIo, "io", 507},
                                                {ErrorCode::kCorrupt, "corrupt", 500}}};

ErrorCode CodeOfStatus(int status) {
  const auto* kind = std::ranges::find(kErrorKinds, status, &ErrorKind::status);
  return kind == kErrorKinds.end() ? ErrorCode::kInvalid : kind->code;
}

std::string DecodedUrlPart(std::string_view text) {
  std::optional<std::string> decoded = net::PercentDecode(text);
  if (!decoded) throw Refusal(400, "The URL has a bad % escape.");
  return std::move(*decoded);
}

}  // namespace

std::optional<std::string> Request::Header(std::string_view lower_case_name) const {
  for (const auto& [name, value] : headers) {
    if (name == lower_case_name) return value;
  }
  return std::nullopt;
}

std::string_view Request::path() const { return std::string_view(target).substr(0, target.find('?')); }

std::vector<std::string> Request::PathSegments() const {
  std::vector<std::string> segments;
  for (const std::string& segment : Split(path(), '/')) {
    if (!segment.empty()) segments.push_back(DecodedUrlPart(segment));
  }
  return segments;
}

std::vector<std::pair<std::string, std::string>> Request::Query() const {
  std::vector<std::pair<std::string, std::string>> pairs;
  if (path().size() == target.size()) return pairs;
  for (const std::string& pair : Split(ReplaceAll(target.substr(path().size() + 1), "+", " "), '&')) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    pairs.emplace_back(DecodedUrlPart(pair.substr(0, equals)),
                       equals == std::string::npos ? "" : DecodedUrlPart(pair.substr(equals + 1)));
  }
  return pairs;
}

Refusal::Refusal(int status, const std::string& message, Headers headers)
    : Error(CodeOfStatus(status), message), status_(status), headers_(std::move(headers)) {}

Response JsonResponse(const Json& json, int status) {
  return {.status = status, .content_type = "application/json", .body = json.Dump() + "\n"};
}

Response ErrorResponse(const std::exception& error) {
  ErrorKind kind{.name = "internal", .status = 500};
  if (const auto* known = dynamic_cast<const Error*>(&error)) {
    kind = *std::ranges::find(kErrorKinds, known->code(), &ErrorKind::code);
  }
  const auto* refusal = dynamic_cast<const Refusal*>(&error);
  if (refusal != nullptr) kind.status = refusal->status();
  if (kind.status == 401) kind.name = "unauthenticated";
  if (kind.status == 403) kind.name = "forbidden";

  Response response = JsonResponse(
      Json::Object({{"error", Json::Object({{"code", kind.name}, {"message", error.what()}})}}), kind.status);
  if (refusal != nullptr) response.headers = refusal->headers();
  if (kind.status == 429 || kind.status == 503) response.headers.emplace_back("Retry-After", "1");
  if (kind.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer realm=\"weir\"");
  return response;
}

Error ErrorFromResponse(int status, std::string_view body) {
  try {
    return {CodeOfStatus(status), Json::Parse(body)["error"]["message"].AsString()};
  } catch (const Error&) {
    return {ErrorCode::kUnavailable, fmt::format("The server answered {}, and not as Weir would.", status)};
  }
}

std::string_view StatusText(int status) {
  switch (status) {
    case 200:
      return "OK";
    case 202:
      return "Accepted";
    case 400:
      return "Bad Request";
    case 401:
      return "Unauthorized";
    case 403:
      return "Forbidden";
    case 404:
      return "Not Found";
    case 405:
      return "Method Not Allowed";
    case 408:
      return "Request Timeout";
    case 409:
      return "Conflict";
    case 413:
      return "Content Too Large";
    case 415:
      return "Unsupported Media Type";
    case 429:
      return "Too Many Requests";
    case 431:
      return "Request Header Fields Too Large";
    case 500:
      return "Internal Server Error";
    case 503:
      return "Service Unavailable";
    case 507:
      return "Insufficient Storage";
    default:
      return "";
  }
}

}  // namespace weir::http
