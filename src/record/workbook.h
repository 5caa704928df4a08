#pragma once

#include <memory>

#include "record/compression.h"
#include "record/input.h"
#include "record/reader.h"

// Excel's .xlsx. One sheet is turned into CSV, so titles, headers and totals are found as they are there.
namespace weir::record {

bool StartsAsWorkbook(Input& zip);
std::unique_ptr<Reader> OpenWorkbook(Input& zip, ReadOptions options);

// Takes CSV in the layout that OpenWorkbook gave, and writes a workbook of one sheet.
std::unique_ptr<FinishingSink> WriteWorkbook(ByteSink& out, const Layout& layout);

}  // namespace weir::record
