#pragma once

#include <optional>

#include "base/setting.h"

namespace weir::service {

// The `retention:` key. With neither limit, the log is kept for ever.
struct RetentionOptions {
  std::optional<Duration> age;
  std::optional<uint64_t> size_bytes;
  double warn_below = 0.1;  // The share of the disk that should stay free.
};

RetentionOptions ParseRetentionOptions(const Setting& retention);

}  // namespace weir::service
