#include "net/bucket/arrow_clouds.h"

#include <arrow/filesystem/azurefs.h>
#include <arrow/filesystem/gcsfs.h>
#include <arrow/filesystem/s3fs.h>

#include <map>
#include <mutex>

#include "base/error.h"
#include "base/text.h"

namespace weir::net {
namespace {

using CloudFiles = arrow::Result<std::shared_ptr<arrow::fs::FileSystem>>;

// Amazon's library must be shut down before the process ends, and after all that uses it.
struct AwsLibrary {
  AwsLibrary() {
    if (!arrow::fs::InitializeS3({arrow::fs::S3LogLevel::Off}).ok())
      Fail(ErrorCode::kUnavailable, "the AWS library could not be started");
  }
  AwsLibrary(const AwsLibrary&) = delete;
  AwsLibrary& operator=(const AwsLibrary&) = delete;
  ~AwsLibrary() { std::ignore = arrow::fs::FinalizeS3(); }
};

void SplitEndpoint(const std::string& endpoint, std::string& scheme, std::string& authority) {
  if (endpoint.empty()) return;
  scheme = endpoint.substr(0, endpoint.find("://"));
  authority = endpoint.substr(scheme.size() + 3);
}

CloudFiles OpenGcs(const BucketLocation& location) {
  auto options = location.anonymous ? arrow::fs::GcsOptions::Anonymous() : arrow::fs::GcsOptions::Defaults();
  options.scheme = "https";
  SplitEndpoint(location.endpoint, options.scheme, options.endpoint_override);
  options.retry_limit_seconds = std::chrono::duration<double>(location.timeout).count();
  return arrow::fs::GcsFileSystem::Make(options);
}

CloudFiles OpenAzure(const BucketLocation& location) {
  arrow::fs::AzureOptions options;
  options.account_name = location.account;
  options.background_writes = false;  // Nothing would bound the parts that wait in memory.
  SplitEndpoint(location.endpoint, options.blob_storage_scheme, options.blob_storage_authority);
  SplitEndpoint(location.endpoint, options.dfs_storage_scheme, options.dfs_storage_authority);
  if (location.anonymous) {
    ARROW_RETURN_NOT_OK(options.ConfigureAnonymousCredential());
  } else if (!location.account_key.empty()) {
    ARROW_RETURN_NOT_OK(options.ConfigureAccountKeyCredential(location.account_key));
  } else if (!location.sas_token.empty()) {
    ARROW_RETURN_NOT_OK(options.ConfigureSASCredential((location.sas_token.starts_with('?') ? "" : "?") +
                                                       location.sas_token));
  }
  return arrow::fs::AzureFileSystem::Make(options);
}

}  // namespace

S3Credentials CredentialsOfAwsChain() {
  static const AwsLibrary kLibrary;
  static const arrow::fs::S3Options kChain = arrow::fs::S3Options::Defaults();
  // Arrow gives them one by one, and they may be renewed in between.
  S3Credentials found;
  for (int attempt = 0; attempt < 3; ++attempt) {
    std::string access_key = kChain.GetAccessKey();
    if (access_key == found.access_key) break;
    found = {std::move(access_key), kChain.GetSecretKey(), kChain.GetSessionToken()};
  }
  return found;
}

arrow::fs::FileSystem& FileSystemOf(const BucketLocation& location) {
  static std::mutex mutex;
  static auto& open = *new std::map<std::string, std::shared_ptr<arrow::fs::FileSystem>>();
  const std::scoped_lock lock(mutex);
  auto& files = open[Join({location.endpoint, location.account, location.account_key, location.sas_token,
                           location.anonymous ? "anonymous" : "", FormatDuration(location.timeout)},
                          "\n")];
  if (files) return *files;
  CloudFiles made = location.cloud == Cloud::kGcs ? OpenGcs(location) : OpenAzure(location);
  if (!made.ok()) Fail(ErrorCode::kUnavailable, "{} cannot be reached: check its settings", location.url());
  return *(files = *std::move(made));
}

}  // namespace weir::net
