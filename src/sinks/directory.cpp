#include <algorithm>
#include <set>

#include "base/background_sink.h"
#include "base/error.h"
#include "base/files.h"
#include "base/hash.h"
#include "sinks/earlier_copies.h"
#include "sinks/file_form.h"

namespace weir::sinks {
namespace {

// With `join`, a product that is this far behind a stream catches up with fewer files than pieces,
// since a file's sync costs more than a small piece's bytes.
constexpr size_t kLeastPiecesJoined = 8;
constexpr int64_t kJoinedFileBytes = 4 << 20;

// Shows a sink all that is read.
class TeeSource final : public ByteSource {
 public:
  TeeSource(ByteSource& source, ByteSink& copy) : source_(source), copy_(copy) {}

  size_t Read(char* buffer, size_t size) override {
    const size_t count = source_.Read(buffer, size);
    copy_.Write({buffer, count});
    return count;
  }

 private:
  ByteSource& source_;
  ByteSink& copy_;
};

// Copies a view, and meanwhile counts the records in what it copies.
int64_t CopyAndCount(const view::View& view, ByteSink& out) {
  const std::unique_ptr<ByteSource> bytes = view.open();
  BackgroundSink writing(out);
  const auto reader =
      record::OpenReader(std::make_unique<TeeSource>(*bytes, writing), view.name, view.read_options);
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

bool HasSameBytes(FileSystem& files, const std::string& path, const std::string& staged) {
  return files.Stat(path) && Sha256Hex(*OpenSource(files, path)) == Sha256Hex(*OpenSource(files, staged));
}

// How many of the first batches may share a file, going by the catalogue. Zero if too few.
size_t PiecesTogether(std::span<const deliver::OutgoingBatch> outgoing_batches) {
  size_t pieces = 0;
  for (int64_t bytes = 0; pieces < outgoing_batches.size(); ++pieces) {
    const control::Batch& batch = outgoing_batches[pieces].batch;
    bytes += batch.bytes;
    if (!batch.stream || batch.feed != outgoing_batches.front().batch.feed || bytes > kJoinedFileBytes) break;
  }
  return pieces < kLeastPiecesJoined ? 0 : pieces;
}

class DirectorySink final : public deliver::Sink {
 public:
  explicit DirectorySink(const Setting& sink) : form_(sink) {
    sink.AllowKeys({"directory", "format", "spreadsheet", "join"});
    joins_ = sink["join"] && sink["join"].AsBool();
    directory_ = AbsolutePath(sink.Require("directory").AsPath());
  }

  config::SinkTraits traits() const override {
    return {.as_they_came = !form_.converts(), .exclusive_place = directory_};
  }

  // Tries the nearest folder that exists, so that a mistyped path is not created.
  std::optional<std::string> Check(const std::vector<std::string>& /*feeds*/,
                                   FileSystem& files) const override {
    std::string existing = directory_;
    while (!files.Stat(existing) && existing != DirectoryName(existing)) existing = DirectoryName(existing);
    FileSink(files, JoinPath(existing, ".weir-doctor.tmp")).Write("");
    return directory_ + (existing == directory_ ? " can be written" : " can be created");
  }

  bool ChecksDigest(const deliver::OutgoingBatch& outgoing) const override {
    return !form_.converts() && !outgoing.batch.stream;
  }

  deliver::Receipt Write(const deliver::OutgoingBatch& outgoing, FileSystem& files) override {
    const std::string folder = FolderFor(outgoing, files);
    const std::string staged = StagedPath(outgoing);
    FileSink file(files, staged);
    Sha256 written;
    TeeSink both(file, written);
    const bool hashed = outgoing.verify && !ChecksDigest(outgoing);
    ByteSink& out = hashed ? static_cast<ByteSink&>(both) : file;
    const int64_t records = outgoing.verify && !form_.converts() ? CopyAndCount(outgoing.view, out)
                                                                 : form_.Write(outgoing.view, out);
    if (outgoing.verify) {
      file.Flush();  // It is read back while the disk is still writing.
      RequireDigest(files, staged, hashed ? written.Finish() : outgoing.view.sha256);
    }
    const EarlierCopies::Names names = earlier_.NamesOf(form_, outgoing, [&] { return files.List(folder); });
    for (const std::string& other : names.alike) {
      file.Flush();
      if (HasSameBytes(files, JoinPath(folder, other), staged)) return {records};
    }
    file.Close();
    return {records, control::StagedFile{staged, JoinPath(folder, names.own)}};
  }

  std::vector<deliver::Receipt> WriteFirst(std::span<const deliver::OutgoingBatch> outgoing_batches,
                                           FileSystem& files) override {
    const size_t most = joins_ ? PiecesTogether(outgoing_batches) : 0;
    std::string lines;
    std::vector<deliver::Receipt> receipts;
    const auto add_next = [&] {
      const auto records = receipts.size() < most
                               ? form_.AppendLines(outgoing_batches[receipts.size()].view, lines)
                               : std::nullopt;
      if (records) receipts.push_back({*records});
      return records.has_value();
    };
    while (receipts.size() < kLeastPiecesJoined && add_next()) {
    }
    if (receipts.size() < kLeastPiecesJoined || lines.empty())
      return {Write(outgoing_batches.front(), files)};

    const std::string folder = FolderFor(outgoing_batches.front(), files);
    const std::string staged = StagedPath(outgoing_batches.front());
    const bool verify = std::ranges::any_of(outgoing_batches.first(most), &deliver::OutgoingBatch::verify);
    FileSink file(files, staged);
    Sha256 written;
    for (bool more = true; more; more = add_next()) {
      file.Write(lines);
      if (verify) written.Write(lines);
      lines.clear();
    }
    outgoing_batches = outgoing_batches.first(receipts.size());
    // An attempt that was cut short may have staged these by themselves.
    const std::vector<std::string> present = files.List(directory_);
    for (const deliver::OutgoingBatch& outgoing : outgoing_batches.subspan(1)) {
      const std::string path = StagedPath(outgoing);
      if (std::ranges::binary_search(present, BaseName(path))) files.Remove(path);
    }
    file.Flush();
    if (verify) RequireDigest(files, staged, written.Finish());
    file.Close();
    receipts.back().staged = {
        staged, JoinPath(folder, FileForm::NameOfJoined(outgoing_batches.front(), outgoing_batches.back()))};
    return receipts;
  }

 private:
  std::string FolderFor(const deliver::OutgoingBatch& outgoing, FileSystem& files) {
    std::string folder = JoinPath(directory_, outgoing.batch.feed);
    if (!made_.contains(folder) || !files.Stat(folder)) MakeDirectories(files, folder);
    made_.insert(folder);
    return folder;
  }

  // Outside the feed's folder, so that whatever a loader finds there is whole. A worker that
  // stalled and was replaced must not write into its successor's file.
  std::string StagedPath(const deliver::OutgoingBatch& outgoing) const {
    return JoinPath(directory_, fmt::format(".{}.{}{}{}.tmp", outgoing.batch.feed, outgoing.id(),
                                            outgoing.writer.empty() ? "" : ".", outgoing.writer));
  }

  FileForm form_;
  EarlierCopies earlier_;
  std::string directory_;
  // Off by default: which pieces share a file depends on timing, so a restore can repeat them under other
  // names.
  bool joins_ = false;
  std::set<std::string> made_;  // Folders known to be durable.
};

const deliver::SinkRegistration kDirectorySink("directory", [](const Setting& sink) {
  return std::make_shared<DirectorySink>(sink);
});

}  // namespace
}  // namespace weir::sinks
