#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace weir::record {

enum class Format { kJsonLines, kJson, kCsv };
enum class Compression { kNone, kGzip, kZstd };
enum class Encoding { kUtf8, kUtf16Le, kUtf16Be, kWindows1252 };

// How a batch is written down, apart from its values: all that a writer needs to produce its like.
struct Layout {
  Format format = Format::kJsonLines;
  Compression compression = Compression::kNone;
  Encoding encoding = Encoding::kUtf8;
  bool byte_order_mark = false;
  bool crlf = false;

  char delimiter = ',';              // CSV
  bool decimal_comma = false;        // CSV. Cells are read with a point, and written back with a comma.
  std::vector<std::string> columns;  // CSV

  std::string wrapper;  // JSON: the path of the array of records; empty when the document is the array.

  // Whether values carry types of their own. In CSV everything is text.
  bool typed() const { return format != Format::kCsv; }
};

std::string_view Name(Format format);  // "jsonl", "json", "csv"
std::string_view Name(Encoding encoding);

}  // namespace weir::record
