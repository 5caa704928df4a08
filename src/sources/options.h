#pragma once

#include <optional>
#include <string>

#include "base/setting.h"
#include "net/endpoint.h"
#include "net/s3/location.h"
#include "net/subprocess.h"

namespace weir::sources {

struct DirectorySourceOptions {
  std::string path;
  std::string pattern = "*";
  std::string marker;  // If set, a file is ready once its name with this ending exists too.
  Duration settle = std::chrono::seconds(2);  // Otherwise, once it has not changed for this long.
};

struct BucketSourceOptions {
  net::S3Location location;
  std::string pattern = "*";
  std::string marker;  // If set, an object is ready once its key with this ending exists too.
};

struct PagingOptions {
  enum class Kind {
    kNone,
    kLink,    // The Link header's rel="next".
    kNext,    // A URL in the body, at `field`.
    kToken,   // A value in the body, at `field`, sent back as `parameter`.
    kPage,    // `parameter` counts pages from `first`, until one is empty.
    kOffset,  // `parameter` counts records, until a page is empty.
  };

  Kind kind = Kind::kNone;
  FieldPath field;
  std::string parameter;
  int64_t first = 1;
  int64_t max_pages = 1000;
};

// Asks a source only for what is new: {cursor} in its URL or command stands for the greatest value of
// `field` so far, less the look-back.
struct CursorOptions {
  FieldPath field;
  std::string start;
  int64_t lookback = 0;  // Milliseconds for a time; otherwise in the field's own unit.
};

struct SourceOptions {
  enum class Kind { kPush, kDirectory, kPoll, kCommand, kBucket };

  Kind kind = Kind::kPush;
  Duration every{0};  // Zero: whenever Weir looks for work.
  DirectorySourceOptions directory;
  BucketSourceOptions bucket;
  net::Endpoint poll;
  PagingOptions paging;
  net::ProcessOptions command;
  std::optional<CursorOptions> cursor;
};

// From a feed's `source:` key.
SourceOptions ParseSourceOptions(const Setting& source);

}  // namespace weir::sources
