#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"

namespace weir::record {

enum class Format {
  kJsonLines,
  kJson,
  kCsv,
  kAvro,       // A container file.
  kProtobuf,   // Messages of one type.
  kConfluent,  // Messages in a schema registry's wire format.
  kParquet,
  kArrow,  // An IPC file or stream.
};
// A sheet of an Excel workbook counts as CSV that is packed in yet another way.
enum class Compression { kNone, kGzip, kZstd, kBzip2, kXz, kZip, kWorkbook };

// A text encoding, by a name that iconv knows, in lower case.
struct Encoding {
  static constexpr const char* kUtf8 = "utf-8";
  static constexpr const char* kUtf16Le = "utf-16le";
  static constexpr const char* kUtf16Be = "utf-16be";
  static constexpr const char* kWindows1252 = "windows-1252";

  Encoding(const char* known_name) : name(known_name) {}
  bool operator==(const Encoding&) const = default;

  std::string name;
};

// How a quote is written inside a CSV cell.
enum class Quotes {
  kDoubled,    // "a ""b""", as RFC 4180 has it.
  kBackslash,  // "a \"b\""
  kNone,       // Cells are never quoted, so a quote is text.
};

// How Protobuf and Confluent messages stand in a batch.
enum class Framing {
  kVarint,  // Each after its length, as Protobuf's writeDelimitedTo writes it.
  kLength,  // Each after its length in four bytes, big-endian, as `kcat -f '%R%s'` writes it.
  kNone,    // The batch is one message.
};

// The text of a JSON document around its array of records.
struct Envelope {
  std::string wrapper;  // The path that it belongs to.
  std::string before;
  std::string after;  // In a large document, empty until the reader gets there.
};

struct BinarySchema;

// How a batch is written down, apart from its values: all that a writer needs to produce its like.
struct Layout {
  Format format = Format::kJsonLines;
  Compression compression = Compression::kNone;
  Encoding encoding = Encoding::kUtf8;
  bool only_ascii = false;  // Under ReadOptions::former_windows_1252: so far it may be that or UTF-8.
  bool byte_order_mark = false;
  bool crlf = false;

  char delimiter = ',';              // CSV
  bool decimal_comma = false;        // CSV. Cells are read with a point, and written back with a comma.
  std::vector<std::string> columns;  // CSV

  std::string wrapper;  // JSON: the path of the array of records; empty when the document is the array.

  bool empty = false;  // The batch has no text, so the rest of its layout is a guess.

  bool header = true;                      // CSV
  Quotes quotes = Quotes::kDoubled;        // CSV
  bool trailing_delimiter = false;         // CSV: one ends each row of data.
  bool header_trails = false;              // CSV: and the header too.
  std::string units;                       // CSV: the row of units below the header, with its line end.
  bool padded = false;                     // CSV: a space follows each delimiter.
  bool cr_only = false;                    // CSV: lines end in a lone carriage return.
  bool decimals_seen = false;              // CSV: decimal_comma rests on values, not on the delimiter.
  std::vector<std::string> point_columns;  // CSV: those that keep their points despite decimal_comma.
  std::string title;                       // CSV: the lines above the header, with their line ends.
  // CSV: a column's name and its heading, where the heading is empty, repeated or padded.
  std::vector<std::pair<std::string, std::string>> headings;

  bool bare_objects = false;                 // JSON: no array; each top-level object is a record.
  std::shared_ptr<const Envelope> envelope;  // JSON

  // Binary formats. Where schemas vary, `schema` is that of the last record read, or else the first.
  std::shared_ptr<const BinarySchema> schema;
  std::shared_ptr<const BinarySchema> expected_schema;  // If set, a writer uses this one instead.
  Framing framing = Framing::kVarint;
  std::string avro_codec = "null";
  std::vector<std::pair<std::string, std::string>> avro_metadata;  // The producer's own keys.
  std::string parquet_codec = "snappy";
  bool arrow_stream = false;

  std::string member;  // The name of the batch inside a ZIP archive, or of its sheet.

  // Whether values carry types of their own. In CSV everything is text.
  bool typed() const { return format != Format::kCsv; }
  bool binary() const { return format >= Format::kAvro; }
  bool columnar() const { return format >= Format::kParquet; }
};

std::string_view Name(Format format);  // "jsonl", "csv", "parquet" and so on.
std::string_view Name(const Encoding& encoding);
std::string_view Name(Quotes quotes);
std::string_view Name(Framing framing);

// The sides of a layout that a loader depends on, in words that can be stored and compared:
// {"delimiter": "semicolon", "line ends": "CRLF"}. A side that this batch does not show is left out.
// Columns are not among them.
Json DescribeLayout(const Layout& layout);

}  // namespace weir::record
