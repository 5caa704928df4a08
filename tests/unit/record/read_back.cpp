#include "read_back.h"

#include "base/error.h"
#include "base/text.h"
#include "record/compression.h"

namespace weir::record {
namespace {

class SteppingSource final : public ByteSource {
 public:
  SteppingSource(std::string bytes, size_t step) : bytes_(StringSource(std::move(bytes))), step_(step) {}
  size_t Read(char* buffer, size_t size) override { return bytes_->Read(buffer, std::min(size, step_)); }

 private:
  std::unique_ptr<ByteSource> bytes_;
  size_t step_;
};

}  // namespace

void Drain(Reader& reader, ReadBack& result) {
  for (Record record; reader.Next(record);) {
    result.raws.emplace_back(record.raw);
    if (!record.readable()) {
      result.problems.push_back(fmt::format("{}: {}", record.line, record.problem));
      continue;
    }
    result.records.push_back(reader.Current().Dump());
    Lines cells;
    for (const Cell& cell : record.cells) {
      cells.push_back(
          fmt::format("{}:{}={}", reader.fields().path(cell.field).str(), Name(cell.type), cell.text));
    }
    result.cells.push_back(Join(cells, " "));
  }
  result.layout = reader.layout();
}

ReadBack ReadBatch(std::string bytes, std::string_view name, const ReadOptions& options, size_t step) {
  ReadBack result;
  Drain(*OpenReader(std::make_unique<SteppingSource>(std::move(bytes), step), name, options), result);
  return result;
}

std::string WriteBatch(const Lines& records, const Layout& layout) {
  StringSink sink;
  const auto writer = OpenWriter(sink, layout);
  for (const std::string& record : records) writer->Write(Json::Parse(record));
  writer->Finish();
  return sink.text;
}

std::string Compressed(std::string_view bytes, Compression compression) {
  StringSink sink;
  const auto out = Compress(sink, compression);
  out->Write(bytes);
  out->Finish();
  return sink.text;
}

ReadOptions OptionsFrom(std::string_view yaml) { return ParseReadOptions(Setting::Parse(yaml, "weir.yaml")); }

std::string Repeat(std::string_view text, size_t times) {
  std::string result;
  result.reserve(text.size() * times);
  while (times-- > 0) result += text;
  return result;
}

}  // namespace weir::record
