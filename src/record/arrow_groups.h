#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>

#include "record/layout.h"

namespace weir::record {

// The rows of a Parquet or Arrow file, some thousands at a time. They must not outlive it.
class RowGroups {
 public:
  virtual ~RowGroups() = default;

  virtual std::shared_ptr<arrow::Schema> schema() const = 0;
  // Null at the end. Throws BadData for rows that cannot be read, and then goes on after them.
  virtual std::shared_ptr<arrow::RecordBatch> Next() = 0;
};

// Notes in `layout` how the file is written. Throws BadData.
std::unique_ptr<RowGroups> OpenRowGroups(std::shared_ptr<arrow::io::RandomAccessFile> file, Layout& layout);

}  // namespace weir::record
