#pragma once

#include <memory>

#include "net/bucket/location.h"

namespace arrow::fs {
class FileSystem;
}

// The clouds' own libraries, which come inside Arrow's. They find credentials, and renew them.
namespace weir::net {

// From the environment, a profile, a web identity, the container or the instance. Empty if there are none.
S3Credentials CredentialsOfAwsChain();

// For GCS or Azure. One is kept for each way of connecting, so that its token is too.
arrow::fs::FileSystem& FileSystemOf(const BucketLocation& location);

}  // namespace weir::net
