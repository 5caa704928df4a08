#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <csignal>

#include "base/files.h"
#include "base/text.h"
#include "record/batch_files.h"
#include "sources/seen.h"
#include "sources/source.h"

namespace weir::sources {
namespace {

constexpr Duration kBetweenRefusals = std::chrono::minutes(1);

struct DirectorySourceOptions {
  std::string path;
  std::string pattern = "*";
  std::string marker;  // If set, a file is ready once its name with this ending exists too.
  Duration settle = std::chrono::seconds(2);  // Otherwise, once it has not changed for this long.
};

DirectorySourceOptions ParseDirectorySource(const Setting& source) {
  source.AllowKeys({"directory", "every", "pattern", "marker", "settle"});
  DirectorySourceOptions options{.path = AbsolutePath(source.Require("directory").AsPath())};
  if (source["pattern"]) options.pattern = source["pattern"].AsString();
  if (source["marker"]) options.marker = source["marker"].AsString();
  if (source["settle"]) options.settle = AsDuration(source["settle"]);
  return options;
}

std::string SignatureOf(const std::optional<FileInfo>& info) {
  return info ? fmt::format("{}@{}", info->size, ToMillis(info->modified)) : "";
}

// Linux grants a read lease only while no process has the file open for writing. It answers only the
// file's owner or root, and only about this machine's processes.
bool IsOpenForWriting(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  fcntl(descriptor, F_SETSIG, SIGURG);  // A writer that arrives now would otherwise end Weir with SIGIO.
  const bool busy = fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
  close(descriptor);
  return busy;
}

// Fails at the end if the file has changed meanwhile, so that the batch does not land.
class UnchangedFile final : public ByteSource {
 public:
  UnchangedFile(FileSystem& files, const std::string& path, std::string signature)
      : files_(files), path_(path), signature_(std::move(signature)), bytes_(OpenSource(files, path)) {}

  size_t Read(char* buffer, size_t size) override {
    const size_t count = bytes_->Read(buffer, size);
    changed_ = count == 0 && SignatureOf(files_.Stat(path_)) != signature_;
    if (changed_) Fail(ErrorCode::kBusy, "{} changed while it was read", path_);
    return count;
  }
  bool changed() const { return changed_; }

 private:
  FileSystem& files_;
  std::string path_;
  std::string signature_;
  std::unique_ptr<ByteSource> bytes_;
  bool changed_ = false;
};

std::vector<record::BatchFile> WatchedFiles(const DirectorySourceOptions& options, FileSystem& files) {
  const auto folder = files.Stat(options.path);
  if (!folder || !folder->is_directory) Fail(ErrorCode::kNotFound, "there is no folder {}", options.path);
  std::vector<record::BatchFile> found = record::ListPlainFiles(files, options.path);
  std::erase_if(found, [&](const record::BatchFile& file) {
    return fnmatch(options.pattern.c_str(), BaseName(file.path).c_str(), 0) != 0 ||
           (!options.marker.empty() && file.name.ends_with(options.marker));
  });
  // Files in different subfolders often share a name.
  for (record::BatchFile& file : found)
    file.name = ReplaceAll(file.path.substr(JoinPath(options.path, "x").size() - 1), "/", "-");
  return found;
}

// One look at the folder. The state has a SeenEntry for each file.
class DirectoryPass {
 public:
  DirectoryPass(const DirectorySourceOptions& options, const SourceContext& context, SourceIntake& intake)
      : options_(options), context_(context), intake_(intake), now_(context.clock.Now()) {}

  std::vector<SourceNotice> Run() {
    const Json before = intake_.State();
    const SeenEntries known(before["files"], now_);
    Json entries = Json::Object();
    for (const record::BatchFile& file : WatchedFiles(options_, context_.files)) {
      SeenEntry entry = known.Of(file.path);
      Visit(file, entry);
      entries.members().push_back({file.path, std::move(entry).Stored()});
    }
    // Once for the pass: after a crash the files are offered again, and still land once.
    const Json after = Json::Object({{"files", std::move(entries)}});
    if (after != before) intake_.Save(after);
    return std::move(notices_);
  }

 private:
  void Visit(const record::BatchFile& file, SeenEntry& entry) {
    const auto info = context_.files.Stat(file.path);
    if (!info) return;
    entry.See(SignatureOf(info));
    if (entry.IsDueAgain(kBetweenRefusals)) Land(file, entry);
    if (entry.waiting()) Offer(file, *info, entry);
    if (entry.refused()) notices_.push_back({file.name, entry.refusal()});
  }

  void Offer(const record::BatchFile& file, const FileInfo& info, SeenEntry& entry) {
    const bool stopping = context_.cancel != nullptr && context_.cancel->load();
    if (stopping || (file.date && earlier_file_waits_)) return;
    const Duration unchanged = now_ - std::min(entry.waiting_since(), info.modified);
    const bool complete = options_.marker.empty()
                              ? unchanged >= options_.settle
                              : context_.files.Stat(file.path + options_.marker).has_value();
    if (complete && !IsOpenForWriting(file.path) && Land(file, entry)) {
      entry.StopWaiting();
    } else if (!entry.overdue()) {
      earlier_file_waits_ = earlier_file_waits_ || file.date.has_value();
    } else {
      notices_.push_back(
          {file.name, fmt::format("{} has been unfinished for over {}; later files no longer wait for it",
                                  file.path, FormatDuration(kLongestUnfinished))});
    }
  }

  // False if it has to be offered again.
  bool Land(const record::BatchFile& file, SeenEntry& entry) {
    UnchangedFile bytes(context_.files, file.path, entry.signature());
    try {
      intake_.Land(file.name, bytes, nullptr);
      entry.ForgetRefusal();
    } catch (const Error& error) {
      if (bytes.changed()) return false;
      if (error.code() != ErrorCode::kInvalid) throw;
      entry.Refuse(file.path, error);
    }
    return true;
  }

  const DirectorySourceOptions& options_;
  const SourceContext& context_;
  SourceIntake& intake_;
  Time now_;
  bool earlier_file_waits_ = false;
  std::vector<SourceNotice> notices_;
};

class DirectorySource final : public Source {
 public:
  explicit DirectorySource(const Setting& source) : options_(ParseDirectorySource(source)) {}

  std::vector<SourceNotice> Fetch(const SourceContext& context, SourceIntake& intake) const override {
    return DirectoryPass(options_, context, intake).Run();
  }

  std::optional<std::string> Check(const SourceContext& context) const override {
    return fmt::format(
        "{} holds {}", options_.path,
        Count(static_cast<int64_t>(WatchedFiles(options_, context.files).size()), "matching file"));
  }

 private:
  const DirectorySourceOptions options_;
};

const SourceRegistration kDirectorySource(
    {.key = "directory", .example = "PATH", .rank = 1, .make = [](const Setting& source) {
       return std::make_unique<DirectorySource>(source);
     }});

}  // namespace
}  // namespace weir::sources
