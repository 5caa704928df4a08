#pragma once

#include <arrow/record_batch.h>

#include "base/bytes.h"
#include "record/layout.h"

namespace weir::record {

// Writes Arrow's record batches as a Parquet or IPC file.
class ArrowOutput {
 public:
  virtual ~ArrowOutput() = default;

  virtual void Write(std::shared_ptr<arrow::RecordBatch> batch) = 0;
  virtual void Finish() = 0;
};

inline constexpr int64_t kGroupRows = 128 << 10;
inline constexpr int64_t kGroupBytes = 16 << 20;

// Takes from `layout` the format, and Parquet's codec or whether IPC is a stream.
std::unique_ptr<ArrowOutput> OpenArrowOutput(ByteSink& out, const Layout& layout,
                                             const std::shared_ptr<arrow::Schema>& schema);

}  // namespace weir::record
