#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/json.h"
#include "net/http_client.h"

namespace weir::http {

using net::Headers;

struct Request {
  std::string method;
  std::string target;  // As sent: the path and the query, percent-encoded.
  Headers headers;     // Names in lower case.
  std::optional<uint64_t> content_length;
  // Nothing is read from the client until the handler asks, so a refusal costs no upload.
  ByteSource* body = nullptr;
  bool local = false;  // It came through the unix socket.
  bool http_1_0 = false;
  std::string peer;

  std::optional<std::string> Header(std::string_view lower_case_name) const;
  std::string_view path() const;
  // Decoded. Each throws a Refusal for a bad escape.
  std::vector<std::string> PathSegments() const;
  std::vector<std::pair<std::string, std::string>> Query() const;
};

struct Response {
  int status = 200;
  std::string content_type;
  Headers headers;
  std::string body;
};

using Handler = std::function<Response(const Request&)>;

// An error that knows its HTTP status.
class Refusal : public Error {
 public:
  Refusal(int status, const std::string& message, Headers headers = {});
  int status() const { return status_; }
  const Headers& headers() const { return headers_; }

 private:
  int status_;
  Headers headers_;
};

Response JsonResponse(const Json& json, int status = 200);
// {"error": {"code", "message"}}, with Retry-After or WWW-Authenticate where the status calls for one.
Response ErrorResponse(const std::exception& error);
// The other way, for a client.
Error ErrorFromResponse(int status, std::string_view body);

std::string_view StatusText(int status);

}  // namespace weir::http
