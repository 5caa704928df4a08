#include <algorithm>
#include <set>

#include "base/background_sink.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "flow/sinks/file_form.h"

namespace weir::flow {
namespace {

// With `join`, a product that is this far behind a stream catches up with fewer files than pieces,
// since a file's sync costs more than a small piece's bytes.
constexpr size_t kLeastPiecesJoined = 8;
constexpr int64_t kJoinedFileBytes = 4 << 20;

// Shows a sink all that is read.
class WatchedSource final : public ByteSource {
 public:
  WatchedSource(ByteSource& source, ByteSink& watcher) : source_(source), watcher_(watcher) {}

  size_t Read(char* buffer, size_t size) override {
    const size_t count = source_.Read(buffer, size);
    watcher_.Write({buffer, count});
    return count;
  }

 private:
  ByteSource& source_;
  ByteSink& watcher_;
};

// Copies a view, and meanwhile counts the records in what it copies.
int64_t CopyAndCount(const View& view, ByteSink& out) {
  const std::unique_ptr<ByteSource> bytes = view.open();
  BackgroundSink writing(out);
  const auto reader =
      record::OpenReader(std::make_unique<WatchedSource>(*bytes, writing), view.name, view.read_options);
  int64_t count = 0;
  for (record::Record record; reader->Next(record);) count += record.readable() ? 1 : 0;
  Copy(*bytes, writing);
  writing.Finish();
  return count;
}

void RequireDigest(FileSystem& files, const std::string& path, const std::string& sha256) {
  if (Sha256Hex(*OpenSource(files, path)) != sha256)
    Fail(ErrorCode::kIo, "{} does not read back as it should; check the disks, then restart Weir", path);
}

// How many of the first parcels may share a file, going by the catalogue. Zero if too few.
size_t PiecesTogether(std::span<const Parcel> parcels) {
  size_t pieces = 0;
  for (int64_t bytes = 0; pieces < parcels.size(); ++pieces) {
    const control::Batch& batch = parcels[pieces].batch;
    bytes += batch.bytes;
    if (!batch.stream || batch.feed != parcels.front().batch.feed || bytes > kJoinedFileBytes) break;
  }
  return pieces < kLeastPiecesJoined ? 0 : pieces;
}

class DirectorySink final : public Sink {
 public:
  explicit DirectorySink(const Setting& sink) : form_(sink) {
    sink.AllowKeys({"directory", "format", "spreadsheet", "join"});
    joins_ = sink["join"] && sink["join"].AsBool();
    directory_ = AbsolutePath(sink.Require("directory").AsPath());
  }

  std::string ExclusivePlace() const override { return directory_; }
  bool ChecksDigest(const Parcel& parcel) const override { return !form_.converts() && !parcel.batch.stream; }

  Receipt Write(const Parcel& parcel, FileSystem& files) override {
    const std::string folder = FolderFor(parcel, files);
    const std::string staged = StagedPath(parcel);
    FileSink file(files, staged);
    Sha256 written;
    TeeSink both(file, written);
    const bool hashed = parcel.verify && !ChecksDigest(parcel);
    ByteSink& out = hashed ? static_cast<ByteSink&>(both) : file;
    const int64_t records =
        parcel.verify && !form_.converts() ? CopyAndCount(parcel.view, out) : form_.Write(parcel.view, out);
    if (parcel.verify) {
      file.Flush();  // It is read back while the disk is still writing.
      RequireDigest(files, staged, hashed ? written.Finish() : parcel.view.sha256);
    }
    file.Close();
    return {records, control::StagedFile{staged, JoinPath(folder, form_.NameOf(parcel))}};
  }

  std::vector<Receipt> WriteFirst(std::span<const Parcel> parcels, FileSystem& files) override {
    const size_t most = joins_ ? PiecesTogether(parcels) : 0;
    std::string lines;
    std::vector<Receipt> receipts;
    const auto add_next = [&] {
      const auto records =
          receipts.size() < most ? form_.AppendLines(parcels[receipts.size()].view, lines) : std::nullopt;
      if (records) receipts.push_back({*records});
      return records.has_value();
    };
    while (receipts.size() < kLeastPiecesJoined && add_next()) {
    }
    if (receipts.size() < kLeastPiecesJoined || lines.empty()) return {Write(parcels.front(), files)};

    const std::string folder = FolderFor(parcels.front(), files);
    const std::string staged = StagedPath(parcels.front());
    const bool verify = std::ranges::any_of(parcels.first(most), &Parcel::verify);
    FileSink file(files, staged);
    Sha256 written;
    for (bool more = true; more; more = add_next()) {
      file.Write(lines);
      if (verify) written.Write(lines);
      lines.clear();
    }
    parcels = parcels.first(receipts.size());
    // An attempt that was cut short may have staged these by themselves.
    const std::vector<std::string> present = files.List(directory_);
    for (const Parcel& parcel : parcels.subspan(1)) {
      const std::string path = StagedPath(parcel);
      if (std::ranges::binary_search(present, BaseName(path))) files.Remove(path);
    }
    file.Flush();
    if (verify) RequireDigest(files, staged, written.Finish());
    file.Close();
    receipts.back().staged = {staged,
                              JoinPath(folder, FileForm::NameOfJoined(parcels.front(), parcels.back()))};
    return receipts;
  }

 private:
  std::string FolderFor(const Parcel& parcel, FileSystem& files) {
    std::string folder = JoinPath(directory_, parcel.batch.feed);
    if (!made_.contains(folder) || !files.Stat(folder)) MakeDirectories(files, folder);
    made_.insert(folder);
    return folder;
  }

  // Outside the feed's folder, so that whatever a loader finds there is whole. A worker that
  // stalled and was replaced must not write into its successor's file.
  std::string StagedPath(const Parcel& parcel) const {
    return JoinPath(directory_, fmt::format(".{}.{}{}{}.tmp", parcel.batch.feed, parcel.id(),
                                            parcel.writer.empty() ? "" : ".", parcel.writer));
  }

  FileForm form_;
  std::string directory_;
  // Off by default: which pieces share a file depends on timing, so a restore can repeat them under other
  // names.
  bool joins_ = false;
  std::set<std::string> made_;  // Folders known to be durable.
};

const SinkRegistration kDirectorySink("directory", [](const Setting& sink) {
  return std::make_shared<DirectorySink>(sink);
});

}  // namespace
}  // namespace weir::flow
