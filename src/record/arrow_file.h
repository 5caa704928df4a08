#pragma once

#include <arrow/io/interfaces.h>

#include "record/input.h"
#include "record/reader.h"

namespace weir::record {

// The input as a file that can be read at any place. Throws BadData if its packing is damaged.
std::shared_ptr<arrow::io::RandomAccessFile> AsFile(Input& input, const Layout& layout,
                                                    const ReadOptions& options);

}  // namespace weir::record
