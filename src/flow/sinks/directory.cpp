#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "flow/sink.h"
#include "record/batch_files.h"
#include "record/writer.h"

namespace weir::flow {
namespace {

using record::Format;

// Passes bytes on to a file, and remembers their digest when they are to be read back.
class CheckedFile final : public ByteSink {
 public:
  CheckedFile(FileSystem& files, const std::string& path, bool check)
      : files_(files), path_(path), file_(files, path), check_(check) {}

  void Write(std::string_view bytes) override {
    file_.Write(bytes);
    if (check_) written_.Write(bytes);
  }

  void Close() {
    file_.Close();
    if (check_ && Sha256Hex(*OpenSource(files_, path_)) != written_.Finish()) {
      Fail(ErrorCode::kIo, "{} does not read back as it was written", path_);
    }
  }

 private:
  FileSystem& files_;
  std::string path_;
  FileSink file_;
  Sha256 written_;
  bool check_;
};

// A spreadsheet runs a cell that starts like a formula. An apostrophe in front keeps it text.
void DefuseFormulas(Json& value) {
  for (Json::Member& member : value.members()) {
    DefuseFormulas(member.value);
    if (member.key.find_first_of("=+-@\t\r") == 0) member.key.insert(0, "'");
  }
  if (value.is_string() && value.text().find_first_of("=+-@\t\r") == 0 && !IsJsonNumber(value.text()))
    value = "'" + value.text();
}

class DirectorySink final : public Sink {
 public:
  explicit DirectorySink(const Setting& sink) {
    sink.AllowKeys({"directory", "format", "spreadsheet"});
    directory_ = AbsolutePath(sink.Require("directory").AsPath());
    if (sink["format"]) {
      extension_ = sink["format"].AsChoice({"jsonl", "json", "csv", "tsv"});
      layout_.format =
          extension_ == "jsonl" ? Format::kJsonLines : (extension_ == "json" ? Format::kJson : Format::kCsv);
      layout_.delimiter = extension_ == "tsv" ? '\t' : ',';
    }
    spreadsheet_ = sink["spreadsheet"] && sink["spreadsheet"].AsBool();
    if (spreadsheet_ && layout_.format != Format::kCsv)
      sink["spreadsheet"].Refuse("this needs format: csv or tsv");
  }

  std::string ExclusivePlace() const override { return directory_; }

  Receipt Write(const Parcel& parcel, FileSystem& files) override {
    const std::string folder = JoinPath(directory_, parcel.batch.feed);
    if (!made_.contains(folder) || !files.Stat(folder)) MakeDirectories(files, folder);
    made_.insert(folder);
    // Outside the feed's folder, so that whatever a loader finds there is whole.
    const std::string staged =
        JoinPath(directory_, fmt::format(".{}.{}.tmp", parcel.batch.feed, parcel.id()));
    CheckedFile file(files, staged, parcel.verify);
    int64_t records = parcel.view.records;
    if (extension_.empty()) {
      Copy(*parcel.view.open(), file);
    } else {
      records = Convert(parcel.view, file);
    }
    file.Close();
    if (parcel.verify && extension_.empty()) records = CountRecords(files, staged, parcel.view);
    return {records,
            control::StagedFile{staged, JoinPath(folder, parcel.id() + "-" + FileName(parcel.view))}};
  }

 private:
  std::string FileName(const View& view) const {
    const std::string stem = record::Stem(view.name);
    if (!extension_.empty()) return stem + "." + extension_;
    if (stem.find('.') != std::string::npos || stem != view.name) return view.name;
    const record::Layout layout = view.Read()->layout();
    const char* packed = layout.compression == record::Compression::kGzip ? ".gz" : ".zst";
    return fmt::format("{}.{}{}", stem, Name(layout.format),
                       layout.compression == record::Compression::kNone ? "" : packed);
  }

  static int64_t CountRecords(FileSystem& files, const std::string& path, const View& view) {
    const auto reader = record::OpenReader(OpenSource(files, path), view.name, view.read_options);
    int64_t count = 0;
    for (record::Record record; reader->Next(record);) count += record.readable() ? 1 : 0;
    return count;
  }

  Json Outgoing(const record::Reader& reader) const {
    Json value = reader.Current();
    if (spreadsheet_) DefuseFormulas(value);
    return value;
  }

  std::vector<std::string> Columns(const View& view) const {
    const auto reader = view.Read();
    record::ColumnCollector collector;
    for (record::Record record; reader->Next(record);) collector.Add(Outgoing(*reader));
    return collector.columns().empty() && !spreadsheet_ ? reader->layout().columns : collector.columns();
  }

  int64_t Convert(const View& view, ByteSink& out) const {
    record::Layout layout = layout_;
    if (layout.format == Format::kCsv) layout.columns = Columns(view);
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
        writer->Write(Outgoing(*reader));
      }
    }
    writer->Finish();
    return count;
  }

  std::string directory_;
  std::string extension_;  // Empty: records leave as they came.
  record::Layout layout_;
  bool spreadsheet_ = false;
  std::set<std::string> made_;  // Folders known to be durable.
};

const SinkRegistration kDirectorySink("directory", [](const Setting& sink) {
  return std::make_shared<DirectorySink>(sink);
});

}  // namespace
}  // namespace weir::flow
