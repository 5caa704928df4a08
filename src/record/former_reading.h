#pragma once

#include <memory>
#include <string>

#include "base/ids.h"
#include "record/input.h"
#include "record/reader.h"

// Release af15995 took every CSV row for a record, and text that was not UTF-8 for Windows-1252. What it
// stored has to go on reading as it did.
namespace weir::record {

// What the upgrade noted about a feed.
struct FormerReading {
  Sequence through;      // Its last batch at that time.
  std::string encoding;  // That of the feed's latest files, unless they were UTF-8 or had a mark.
};

// For a batch that has not landed, leave `batch` out.
ReadOptions AsFormerlyRead(ReadOptions options, const FormerReading& former,
                           std::optional<Sequence> batch = std::nullopt);

// Passes ASCII through. The first bytes beyond it decide, and `layout`, which must outlive the result,
// says so from then on.
std::unique_ptr<Input> DecodeUtf8OrWindows1252(std::unique_ptr<Input> input, Layout& layout);

}  // namespace weir::record
