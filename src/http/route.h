#pragma once

#include "http/message.h"
#include "service/operation.h"

// How operations look over HTTP. The server, its client and the OpenAPI document all follow this.
namespace weir::http {

// Only the unix socket heeds these: who is calling, and a file that holds the body.
inline constexpr std::string_view kUserHeader = "weir-user";
inline constexpr std::string_view kBodyFileHeader = "weir-body-file";

// "POST /v1/incidents/{id}/shadow". A last segment `*` matches the rest of a path, however long.
class Route {
 public:
  explicit Route(std::string_view text);

  const std::string& method() const { return method_; }
  const std::string& path() const { return path_; }

  std::optional<Json> Match(const std::vector<std::string>& segments) const;  // Its parameters, as text.
  std::string Fill(const Json& arguments) const;

 private:
  std::string method_;
  std::string path_;
  std::vector<std::string> segments_;
};

enum class Place { kPath, kQuery, kHeader, kBody };

// The body is a JSON object of arguments, unless the operation is a GET or takes raw bytes.
Place PlaceOf(const service::Operation& operation, const service::Parameter& parameter);
std::string HeaderName(const service::Parameter& parameter);

// All of a request's arguments. `from_path` is what Route::Match gave.
Json GatherArguments(const service::Operation& operation, const Request& request, const Json& from_path,
                     std::string_view json_body);

}  // namespace weir::http
