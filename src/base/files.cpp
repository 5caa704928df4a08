#include "base/files.h"

#include <filesystem>

#include "base/error.h"

namespace weir {
namespace {

constexpr size_t kFileBufferBytes = 1 << 18;
constexpr uint64_t kWritebackBytes = 4 << 20;

class FileSource final : public ByteSource {
 public:
  explicit FileSource(std::unique_ptr<File> file) : file_(std::move(file)) {}

  size_t Read(char* buffer, size_t size) override {
    const size_t count = file_->ReadAt(offset_, buffer, size);
    offset_ += count;
    return count;
  }

 private:
  std::unique_ptr<File> file_;
  uint64_t offset_ = 0;
};

std::string_view WithoutEndSlashes(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  return path;
}

}  // namespace

std::string JoinPath(std::string_view directory, std::string_view path) {
  if (path.starts_with('/') || directory.empty() || directory == ".") return std::string(path);
  return fmt::format("{}{}{}", directory, directory.ends_with('/') ? "" : "/", path);
}

std::string BaseName(std::string_view path) {
  path = WithoutEndSlashes(path);
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string DirectoryName(std::string_view path) {
  path = WithoutEndSlashes(path);
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

std::string AbsolutePath(std::string_view path) {
  return std::string(WithoutEndSlashes(std::filesystem::absolute(path).lexically_normal().string()));
}

std::unique_ptr<ByteSource> OpenSource(FileSystem& files, const std::string& path) {
  return std::make_unique<FileSource>(files.Open(path, FileSystem::Mode::kRead));
}

std::string ReadFile(FileSystem& files, const std::string& path) { return ReadAll(*OpenSource(files, path)); }

void MakeDirectories(FileSystem& files, const std::string& path) {
  const std::string parent = DirectoryName(path);
  if (parent == path) return;
  if (!files.Stat(path)) {
    MakeDirectories(files, parent);
    files.MakeDirectory(path);
  }
  // Also when it exists: whoever made it may have died, or failed, before this sync.
  files.SyncDirectory(parent);
}

void RemoveTree(FileSystem& files, const std::string& path) {
  try {
    files.Remove(path);  // Also a link, which must not be followed.
  } catch (const Error&) {
    const std::optional<FileInfo> info = files.Stat(path);
    if (!info || !info->is_directory) throw;
    for (const std::string& name : files.List(path)) RemoveTree(files, JoinPath(path, name));
    files.Remove(path);
  }
}

FileSink::FileSink(FileSystem& files, std::string path)
    : files_(files), path_(std::move(path)), file_(files.Open(path_, FileSystem::Mode::kReplace)) {}

FileSink::~FileSink() {
  if (!file_) return;
  file_.reset();
  try {
    files_.Remove(path_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the error that led here matters more.
  }
}

void FileSink::Write(std::string_view bytes) {
  if (buffer_.empty() && bytes.size() >= kFileBufferBytes) return Put(bytes);
  buffer_.append(bytes);
  if (buffer_.size() >= kFileBufferBytes) Flush();
}

void FileSink::Flush() {
  if (buffer_.empty()) return;
  Put(buffer_);
  buffer_.clear();
}

void FileSink::Put(std::string_view bytes) {
  file_->WriteAt(offset_, bytes);
  offset_ += bytes.size();
  if (offset_ - written_back_ < kWritebackBytes) return;
  file_->StartWriteback(written_back_, offset_ - written_back_);
  written_back_ = offset_;
}

void FileSink::Close() {
  Flush();
  file_->Sync();
  file_.reset();
}

void FileSink::CloseAs(const std::string& path) {
  Close();
  files_.Rename(path_, path);
  files_.SyncDirectory(DirectoryName(path));
}

void WriteFile(FileSystem& files, const std::string& path, std::string_view bytes) {
  FileSink sink(files, JoinPath(DirectoryName(path), fmt::format(".{}.tmp", BaseName(path))));
  sink.Write(bytes);
  sink.CloseAs(path);
}

}  // namespace weir
