#pragma once

#include <map>
#include <string>

#include "net/bucket/location.h"
#include "net/http_client.h"

namespace weir::net {

struct S3Request {
  std::string method = "GET";
  std::string key;  // With the location's prefix. Empty for the bucket itself.
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;  // Names in lower case.
  std::string_view body;
};

// libcurl signs it with `credentials`, unless they are empty.
HttpRequest ToHttp(const BucketLocation& location, S3Request request, const S3Credentials& credentials);

}  // namespace weir::net
