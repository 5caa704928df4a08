#pragma once

#include <arrow/memory_pool.h>
#include <arrow/result.h>

#include "base/error.h"

namespace weir::record {

// For calls into Arrow that no input should make fail.
inline void Must(const arrow::Status& status) {
  if (!status.ok())
    Fail(status.IsIOError() ? ErrorCode::kIo : ErrorCode::kInvalid, "Arrow: {}", status.message());
}

template <typename T>
T Must(arrow::Result<T> result) {
  Must(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace weir::record
