#include "sinks/file_form.h"

#include "base/error.h"
#include "record/batch_files.h"
#include "record/columnar.h"
#include "record/compression.h"
#include "record/file_names.h"
#include "record/writer.h"

namespace weir::sinks {
namespace {

using record::Format;

// A spreadsheet runs a cell that starts like a formula. An apostrophe in front keeps it text.
void DefuseFormulas(Json& value) {
  for (Json::Member& member : value.members()) {
    DefuseFormulas(member.value);
    if (member.key.find_first_of("=+-@\t\r") == 0) member.key.insert(0, "'");
  }
  if (value.is_string() && value.text().find_first_of("=+-@\t\r") == 0 && !IsJsonNumber(value.text()))
    value = "'" + value.text();
}

// Whether the view's bytes are one object on each line, and nothing else. It errs towards no.
bool IsPlainLines(const view::View& view, std::string_view bytes) {
  if (view.read_options.format.value_or(Format::kJsonLines) != Format::kJsonLines) return false;
  // Without the name to go by, a lone line may be a document that wraps one record.
  if (!view.name.ends_with(".jsonl") && (view.records < 2 || view.name.find('.') != std::string::npos))
    return false;
  int64_t count = 0;
  for (; !bytes.empty(); ++count) {
    const std::string_view line = bytes.substr(0, bytes.find('\n'));
    if (!line.starts_with("{\"") || !line.ends_with('}')) return false;
    bytes.remove_prefix(std::min(line.size() + 1, bytes.size()));
  }
  return count == view.records;
}

// Appends to a string, up to a point.
class LinesSink final : public ByteSink {
 public:
  explicit LinesSink(std::string& lines) : lines_(lines) {}

  void Write(std::string_view bytes) override {
    constexpr size_t kMostBytes = 8 << 20;
    if (lines_.size() + bytes.size() > kMostBytes) Fail(ErrorCode::kInvalid, "too large to join");
    lines_.append(bytes);
  }

 private:
  std::string& lines_;
};

}  // namespace

FileForm::FileForm(const Setting& sink) {
  if (sink["format"]) {
    extension_ = sink["format"].AsChoice({"jsonl", "json", "csv", "tsv", "parquet"});
    layout_.format = *record::SplitName("batch." + extension_).format;
    layout_.delimiter = extension_ == "tsv" ? '\t' : ',';
  }
  spreadsheet_ = sink["spreadsheet"] && sink["spreadsheet"].AsBool();
  if (spreadsheet_ && layout_.format != Format::kCsv)
    sink["spreadsheet"].Refuse("this needs format: csv or tsv");
}

std::string FileForm::NameOf(const deliver::OutgoingBatch& outgoing) const {
  return outgoing.id() + "-" + FileName(outgoing.view);
}

int64_t FileForm::Write(const view::View& view, ByteSink& out) const {
  if (converts() && !IsParquetAlready(view)) return Convert(view, out);
  Copy(*view.open(), out);
  return view.records;
}

std::optional<int64_t> FileForm::AppendLines(const view::View& view, std::string& lines) const {
  if (converts() && layout_.format != Format::kJsonLines) return {};
  const size_t before = lines.size();
  try {
    LinesSink sink(lines);
    const int64_t records = Write(view, sink);
    if (converts() || IsPlainLines(view, std::string_view(lines).substr(before))) {
      if (lines.size() > before && !lines.ends_with('\n')) lines += '\n';
      return records;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it comes again when the view goes by itself.
  }
  lines.resize(before);
  return {};
}

std::string FileForm::NameOfJoined(const deliver::OutgoingBatch& first, const deliver::OutgoingBatch& last) {
  return fmt::format("{}-{}-to-{}.jsonl", first.id(), record::Stem(first.view.name),
                     record::Stem(last.view.name));
}

std::string FileForm::FileName(const view::View& view) const {
  const std::string stem = record::Stem(view.name);
  if (!extension_.empty()) return stem + "." + extension_;
  if (stem.find('.') != std::string::npos || stem != view.name) return view.name;
  const record::Layout layout = view.Read()->layout();
  if (layout.compression == record::Compression::kWorkbook) return stem + ".xlsx";
  return fmt::format("{}.{}{}", stem, Name(layout.format), Ending(layout.compression));
}

bool FileForm::IsParquetAlready(const view::View& view) const {
  if (layout_.format != Format::kParquet || view.open_messages) return false;
  std::string start(8, '\0');
  start.resize(ReadFully(*view.open(), start.data(), start.size()));
  return record::ColumnarFormatOf(start) == Format::kParquet;
}

Json FileForm::Outgoing(const record::Reader& reader) const {
  Json value = reader.Current();
  if (spreadsheet_) DefuseFormulas(value);
  return value;
}

std::vector<std::string> FileForm::Columns(const view::View& view) const {
  const auto reader = view.Read();
  record::ColumnCollector collector;
  for (record::Record record; reader->Next(record);) collector.Add(Outgoing(*reader));
  return collector.columns().empty() && !spreadsheet_ ? reader->layout().columns : collector.columns();
}

int64_t FileForm::Convert(const view::View& view, ByteSink& out) const {
  record::Layout layout = layout_;
  if (layout.format == Format::kCsv) layout.columns = Columns(view);
  if (layout.columnar()) layout.schema = record::ColumnsFor(*view.Read());
  const auto reader = view.Read();
  const auto writer = record::OpenWriter(out, layout);
  const bool lines_to_lines =
      layout.format == Format::kJsonLines && reader->layout().format == Format::kJsonLines;
  int64_t count = 0;
  for (record::Record record; reader->Next(record); ++count) {
    if (!record.readable()) {
      Fail(ErrorCode::kInvalid,
           "{}:{} no longer reads as it did when it was inspected ({}); has the feed's `read:` changed?",
           view.name, record.line, record.problem);
    }
    if (lines_to_lines && record.raw.find('\n') == std::string_view::npos) {
      writer->WriteRaw(record.raw);
    } else {
      // Parquet has a null of its own, so CSV's spellings of it become that.
      writer->Write(layout.columnar() ? ToJson(record, reader->fields()) : Outgoing(*reader));
    }
  }
  writer->Finish();
  return count;
}

}  // namespace weir::sinks
