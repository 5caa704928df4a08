#include "record/reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "record/archives.h"
#include "record/avro_container.h"
#include "record/batch_reader.h"
#include "record/byte_search.h"
#include "record/columnar.h"
#include "record/compression.h"
#include "record/encoding.h"
#include "record/file_names.h"
#include "record/json_skipper.h"
#include "record/read_limits.h"
#include "record/workbook.h"

namespace weir::record {
namespace {

constexpr size_t kStartBytes = 512;
constexpr size_t kSignatureBytes = 10;

// Why a batch that starts so is not text that Weir reads; empty if it may be.
std::string ForeignFormat(std::string_view start) {
  if (CompressionOf(start) != Compression::kNone) return "the batch is packed twice; unpack it once";
  constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
      {"\xD0\xCF\x11\xE0", "an Excel workbook of the old kind, or with a password; save it as plain .xlsx"},
      {"%PDF-", "a PDF document, not data"},
  };
  for (const auto& [signature, what] : kSignatures) {
    if (start.starts_with(signature)) return fmt::format("the batch is {}", what);
  }
  return {};
}

std::string NotText(std::string_view start) {
  const std::string lower = ToLower(start.substr(SkipJsonSpace(start), 16));
  if (lower.starts_with("<!doctype") || lower.starts_with("<html") || lower.starts_with("<?xml")) {
    return "the batch is HTML or XML, not data; the source may have sent an error page";
  }
  const size_t controls = std::count_if(
      start.begin(), start.end(), [](uint8_t byte) { return byte < '\t' || (byte > '\r' && byte < 0x1A); });
  if (controls * 32 > start.size() ||
      start.substr(0, start.find('\n')).find('\0') != std::string_view::npos) {
    return "the batch is binary data, not JSON or CSV; if it is Avro or Protobuf, say so under `read:`, and "
           "if it is "
           "UTF-16 without a byte-order mark, set `read: {encoding: utf-16le}`";
  }
  return {};
}

// Reads no further than the first line with text, so that a slow stream starts at once.
std::string_view FirstText(Input& input) {
  while (input.view().size() < kStartBytes &&
         input.view().find('\n', SkipJsonSpace(input.view())) == std::string_view::npos && input.More()) {
  }
  return input.view().substr(0, kStartBytes);
}

// `[id],[name]` is a CSV header, and `[{` is not.
bool StartsAsJson(std::string_view start) {
  const size_t first = SkipJsonSpace(start);
  if (first == start.size() || (start[first] != '{' && start[first] != '[')) return false;
  const size_t second = SkipJsonSpace(start, first + 1);
  const std::string_view may_follow = start[first] == '{' ? "\"}" : "{[]\"";
  return second == start.size() || may_follow.find(start[second]) != std::string_view::npos;
}

Format TextFormat(std::string_view start, const NameParts& name, const ReadOptions& options) {
  if (options.format) return *options.format;
  const bool named_json = name.format == Format::kJson || name.format == Format::kJsonLines;
  const bool opens_array = start.starts_with('[') && StartsAsJson(start) &&
                           JsonValueEnd(start.substr(0, start.find('\n')), 0) == std::string_view::npos;
  if (named_json) return opens_array ? Format::kJson : *name.format;
  if (StartsAsJson(start)) return Format::kJson;
  if (name.format == Format::kCsv) return Format::kCsv;
  const bool json_lines = start.starts_with('{') || start.find("\n{\"") != std::string_view::npos;
  return json_lines || SkipJsonSpace(start) == start.size() ? Format::kJsonLines : Format::kCsv;
}

bool IsOneLine(Input& input) {
  const auto has_break = [&] { return Trim(input.view()).find_first_of("\r\n") != std::string_view::npos; };
  while (!has_break() && input.view().size() <= kMaxRecordBytes && input.More()) {
  }
  return !has_break();
}

std::unique_ptr<Reader> OpenText(std::unique_ptr<Input> input, Layout layout, const NameParts& name,
                                 const ReadOptions& options) {
  std::string problem = ForeignFormat(input->Want(kSignatureBytes));
  input = DecodeText(std::move(input), options.encoding, layout);
  if (!StartsAsJson(FirstText(*input))) input->Want(kStartBytes);
  const std::string start(input->view().substr(0, kStartBytes));
  layout.empty = input->ended() && SkipJsonSpace(input->view()) == input->view().size();
  layout.format = TextFormat(start, name, options);
  layout.delimiter = name.delimiter;
  if (problem.empty() && !StartsAsJson(start) && start.find("\n{\"") == std::string_view::npos) {
    problem = NotText(start);
  }
  const bool guessed_csv = layout.format == Format::kCsv && !options.format && name.format != Format::kCsv;
  if (problem.empty() && options.pushed && guessed_csv && options.columns.empty() && IsOneLine(*input)) {
    problem = "the request is one line that is not JSON; CSV needs a header and rows";
  }
  if (!problem.empty()) {
    layout.empty = true;
    return OpenUnreadable({start, 1, problem}, std::move(layout));
  }
  if (layout.format == Format::kCsv) return OpenCsv(std::move(input), std::move(layout), options);
  if (layout.format == Format::kJsonLines) return OpenJsonLines(std::move(input), std::move(layout));
  return OpenJson(std::move(input), std::move(layout), options,
                  options.format || name.format == Format::kJson);
}

std::unique_ptr<Reader> OpenFormat(std::unique_ptr<Input> input, Layout layout, const NameParts& name,
                                   const ReadOptions& options) {
  const std::string_view start = input->Want(kSignatureBytes);
  const std::optional<Format> shown = start.starts_with(kAvroMagic) ? Format::kAvro : ColumnarFormatOf(start);
  layout.format = options.format.value_or(shown.value_or(name.format.value_or(Format::kJsonLines)));
  if (!layout.binary()) return OpenText(std::move(input), std::move(layout), name, options);
  layout.empty = input->view().empty();
  if (layout.format == Format::kAvro) return OpenAvroContainer(std::move(input), std::move(layout), options);
  if (layout.columnar()) return OpenColumnar(std::move(input), std::move(layout), options);
  return OpenMessages(std::move(input), std::move(layout), options);
}

}  // namespace

std::unique_ptr<Reader> Reader::OpenChunk(Chunk chunk) const {
  WEIR_CHECK(!chunk.problem.empty());
  return OpenUnreadable(std::move(chunk), layout());
}

std::unique_ptr<Reader> OpenReader(std::unique_ptr<ByteSource> bytes, std::string_view name,
                                   const ReadOptions& options) {
  auto input = std::make_unique<Input>(std::move(bytes));
  Layout layout;
  layout.compression = CompressionOf(input->Want(kSignatureBytes));
  if (layout.compression == Compression::kZip && StartsAsWorkbook(*input))
    return OpenWorkbook(*input, options);
  if (layout.compression == Compression::kZip) {
    input = std::make_unique<Input>(
        OpenArchive(std::move(input), layout.compression, options.member, &layout.member));
  } else if (layout.compression != Compression::kNone) {
    input = std::make_unique<Input>(Decompress(std::move(input), layout.compression));
  }
  const std::string hint(SplitName(layout.member).format ? layout.member : name);
  std::unique_ptr<Reader> reader = OpenFormat(std::move(input), std::move(layout), SplitName(hint), options);
  for (const FieldPath& map : options.maps) reader->fields().TreatAsMap(map);
  return reader;
}

}  // namespace weir::record
