#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/setting.h"
#include "time/time.h"

namespace weir::net {

enum class Cloud { kS3, kGcs, kAzure };

// By Cloud: the key of a source or a sink there, and the top-level key that says how to reach it.
inline constexpr std::array kCloudKeys = {"s3", "gcs", "azure"};

struct S3Credentials {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
};

// A prefix of a bucket, and how to reach it. Only `url()` is safe to show. Without credentials and without
// `anonymous`, the cloud's standard chain finds them.
struct BucketLocation {
  Cloud cloud = Cloud::kS3;
  std::string bucket;    // Azure calls it a container.
  std::string prefix;    // Empty, or ending in a slash.
  std::string endpoint;  // SCHEME://HOST, or SCHEME://HOST:PORT. Empty for Google's and Microsoft's own.
  bool anonymous = false;
  Duration timeout = std::chrono::seconds(60);

  // S3.
  std::string region;
  bool path_style = true;  // The bucket goes in the path, and not in the host's name.
  S3Credentials credentials;
  std::string ca_file;

  // Azure.
  std::string account;
  std::string account_key;
  std::string sas_token;

  std::string url() const;
  bool Contains(const BucketLocation& other) const {
    return endpoint == other.endpoint && other.url().starts_with(url());
  }
};

std::optional<Cloud> CloudOf(std::string_view url);  // Nothing unless it names a bucket.
bool NamesBucket(const Setting& place);              // Whether it is a map with one of kCloudKeys.

// `place` is a bucket's URL, or a map that has one under its cloud's key, and may have `own_keys`. Each
// connection key comes from that map, else from the cloud's top-level key, else from the environment.
// No complaint quotes a secret.
BucketLocation ParseBucketLocation(const Setting& place, std::vector<std::string> own_keys,
                                   const Setting::Environment& environment = ProcessEnvironment());

}  // namespace weir::net
