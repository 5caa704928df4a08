#pragma once

#include <map>
#include <string>

#include "net/http_client.h"
#include "net/s3/location.h"

namespace weir::net {

struct S3Request {
  std::string method = "GET";
  std::string key;  // With the location's prefix. Empty for the bucket itself.
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;  // Names in lower case.
  std::string_view body;
};

// With AWS Signature Version 4, over every header and the body. libcurl 7.88 can sign too, but it neither
// sorts a query nor sends the body's digest, and S3 needs both.
HttpRequest SignS3Request(const S3Location& location, S3Request request, Time now);

}  // namespace weir::net
