#include "base/error.h"
#include "fuzz/targets.h"
#include "record/avro_container.h"
#include "record/avro_datum.h"
#include "record/binary_schema.h"
#include "record/exact_number.h"
#include "record/reader.h"
#include "record/writer.h"

namespace weir::fuzz {
namespace {

struct Records {
  std::vector<std::string> values;  // As JSON. An unreadable record is empty.
  record::Layout layout;
};

void Collect(record::Reader& reader, Records& records) {
  for (record::Record record; reader.Next(record);)
    records.values.push_back(record.readable() ? reader.Current().Dump() : "");
}

Records ReadWhole(std::string_view bytes, const record::ReadOptions& options) {
  const auto reader = record::OpenReader(StringSource(std::string(bytes)), "batch", options);
  Records records;
  Collect(*reader, records);
  records.layout = reader->layout();
  return records;
}

Records ReadInChunks(std::string_view bytes, const record::ReadOptions& options) {
  const auto reader = record::OpenReader(StringSource(std::string(bytes)), "batch", options);
  Records records;
  if (!reader->splittable()) Collect(*reader, records);
  for (record::Chunk chunk; reader->splittable() && reader->NextChunk(chunk, 24);)
    Collect(*reader->OpenChunk(std::exchange(chunk, {})), records);
  return records;
}

// What a writer takes, a reader gives back.
void CheckRoundTrip(const Records& records, const record::ReadOptions& options) {
  StringSink sink;
  std::vector<std::string> written;
  try {
    const auto writer = record::OpenWriter(sink, records.layout);
    for (const std::string& value : records.values) {
      if (value.empty()) continue;
      writer->Write(Json::Parse(value));
      written.push_back(value);
    }
    writer->Finish();
  } catch (const Error& error) {
    WEIR_CHECK(error.code() == ErrorCode::kInvalid);
    return;
  }
  // Whether bytes are text at all is a guess from their start, which other quotes and rows can tip.
  const Records again = ReadWhole(sink.text, options);
  if (!written.empty() && !again.layout.empty) WEIR_CHECK(again.values == written);
}

// A container of one block, which random edits would seldom keep whole.
std::string AvroContainer(std::string_view schema, std::string_view datum) {
  const std::string sync(record::kAvroSyncBytes, 's');
  std::string file(record::kAvroMagic);
  record::AppendZigZag(1, file);
  record::AppendAvroBytes("avro.schema", file);
  record::AppendAvroBytes(schema, file);
  record::AppendZigZag(0, file);
  file += sync;
  record::AppendZigZag(1, file);
  record::AppendAvroBytes(datum, file);
  return file + sync;
}

}  // namespace

void Csv(std::string_view input) {
  record::ReadOptions options{.format = record::Format::kCsv};
  const Records records = ReadWhole(input, options);
  WEIR_CHECK(ReadInChunks(input, options).values == records.values);

  // Fewer rows may suggest another dialect, so the second reading is told the first one's.
  options.encoding = records.layout.encoding;
  options.delimiter = records.layout.delimiter;
  options.quotes = records.layout.quotes;
  options.header = true;
  options.keeps_last_column = !records.layout.header_trails;
  options.skip_totals = options.skip_units = false;
  options.decimal_comma = records.layout.decimal_comma;
  if (records.layout.title.empty() && !records.layout.decimal_comma && !records.layout.padded) {
    options.skip_rows = 0;
    CheckRoundTrip(records, options);
  }
}

// A container file; or a schema, a line end and one value; or two such schemas, to resolve the value.
void Avro(std::string_view input) {
  record::ReadOptions options{.format = record::Format::kAvro};
  const size_t cut = input.find('\n');
  if (input.starts_with(record::kAvroMagic) || cut == std::string_view::npos) {
    ReadWhole(input, options);
    return;
  }
  const std::string_view schema = input.substr(0, cut);
  const std::string_view rest = input.substr(cut + 1);
  const size_t second_cut = rest.find('\n');
  if (!rest.starts_with('{') || second_cut == std::string_view::npos) {
    CheckRoundTrip(ReadWhole(AvroContainer(schema, rest), options), options);
    return;
  }
  try {
    options.schema =
        record::CompileSchema({.name = "r.avsc", .text = std::string(rest.substr(0, second_cut))}, "");
  } catch (const Error& error) {
    WEIR_CHECK(error.code() == ErrorCode::kInvalid);
    return;
  }
  options.resolve = true;
  ReadWhole(AvroContainer(schema, rest.substr(second_cut + 1)), options);
}

}  // namespace weir::fuzz
