#include "record/layout.h"

#include <algorithm>
#include <array>

namespace weir::record {
namespace {

std::string DelimiterInWords(char delimiter) {
  switch (delimiter) {
    case ',':
      return "comma";
    case ';':
      return "semicolon";
    case '\t':
      return "tab";
    default:
      return {'\'', delimiter, '\''};
  }
}

}  // namespace

std::string_view Name(Format format) {
  constexpr std::array kNames = {"jsonl", "json", "csv", "avro", "protobuf", "confluent", "parquet", "arrow"};
  return kNames.at(static_cast<size_t>(format));
}

std::string_view Name(const Encoding& encoding) { return encoding.name; }

std::string_view Name(Quotes quotes) {
  constexpr std::array kNames = {"doubled", "backslash", "none"};
  return kNames.at(static_cast<size_t>(quotes));
}

std::string_view Name(Framing framing) {
  constexpr std::array kNames = {"varint", "length", "none"};
  return kNames.at(static_cast<size_t>(framing));
}

Json DescribeLayout(const Layout& layout) {
  Json sides = Json::Object();
  if (layout.empty) return sides;
  const bool workbook = layout.compression == Compression::kWorkbook;
  sides.Set("format", workbook ? "xlsx" : Name(layout.format));
  if (layout.binary() || workbook) return sides;
  sides.Set("encoding", Name(layout.encoding));
  sides.Set("byte-order mark", layout.byte_order_mark ? "present" : "absent");
  if (layout.format == Format::kJson) sides.Set("wrapper", layout.wrapper.empty() ? "none" : layout.wrapper);
  if (layout.format != Format::kCsv) return sides;

  const char* line_ends = layout.crlf ? "CRLF" : "LF";
  sides.Set("line ends", layout.cr_only ? "CR" : line_ends);
  if (layout.columns.size() > 1)
    sides.Set("delimiter", DelimiterInWords(layout.delimiter) + (layout.padded ? " and space" : ""));
  if (layout.decimals_seen) sides.Set("decimal mark", layout.decimal_comma ? "comma" : "point");
  const auto title_lines = std::count(layout.title.begin(), layout.title.end(), layout.cr_only ? '\r' : '\n');
  sides.Set("lines above the header", std::to_string(title_lines));
  return sides;
}

}  // namespace weir::record
