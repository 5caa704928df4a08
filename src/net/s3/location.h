#pragma once

#include <string>
#include <vector>

#include "base/setting.h"
#include "time/time.h"

namespace weir::net {

struct S3Credentials {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
};

// A prefix of a bucket, and how to reach it. Only `url()` is safe to show.
struct S3Location {
  std::string bucket;
  std::string prefix;    // Empty, or ending in a slash.
  std::string endpoint;  // SCHEME://HOST, or SCHEME://HOST:PORT.
  std::string region;
  bool path_style = true;     // The bucket goes in the path, and not in the host's name.
  S3Credentials credentials;  // Empty if there are none.
  bool anonymous = false;
  std::string ca_file;
  Duration timeout = std::chrono::seconds(60);  // For one request.

  std::string url() const { return "s3://" + bucket + "/" + prefix; }
  bool Contains(const S3Location& other) const {
    return endpoint == other.endpoint && other.url().starts_with(url());
  }
};

// endpoint, region, path_style, access_key, secret_key, session_token, anonymous, ca_file, timeout
std::vector<std::string> S3ConnectionKeys();

// `place` is `s3://BUCKET/PREFIX`, or a map that has that under `s3`, and may have `own_keys`. Each
// connection key comes from that map, else from the file's `s3:`, else from the AWS_ variables.
// No complaint quotes a secret.
S3Location ParseS3Location(const Setting& place, std::vector<std::string> own_keys,
                           const Setting::Environment& environment = ProcessEnvironment());

}  // namespace weir::net
