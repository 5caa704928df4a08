#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "record/reader.h"
#include "record/writer.h"

namespace weir::record {

using Lines = std::vector<std::string>;

// All that a reader gives for a batch.
struct ReadBack {
  Lines records;   // The readable ones, as JSON.
  Lines cells;     // Theirs, as "path:type=text ...".
  Lines problems;  // "LINE: cause"
  Lines raws;
  Layout layout;
};

void Drain(Reader& reader, ReadBack& result);
// `step` is the most that one read of the source gives, which moves the edges of the reader's buffer.
ReadBack ReadBatch(std::string bytes, std::string_view name, const ReadOptions& options = {},
                   size_t step = 1 << 20);
std::string WriteBatch(const Lines& records, const Layout& layout);
std::string Compressed(std::string_view bytes, Compression compression);
ReadOptions OptionsFrom(std::string_view yaml);
std::string Repeat(std::string_view text, size_t times);

}  // namespace weir::record
