#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/file_system.h"
#include "base/text.h"

namespace weir {
namespace {

[[noreturn]] void FailWithErrno(std::string_view verb, const std::string& path) {
  const int number = errno;
  const bool full = number == ENOSPC || number == EDQUOT;
  Fail(number == ENOENT ? ErrorCode::kNotFound : ErrorCode::kIo, "cannot {} {}: {}{}", verb, path,
       std::strerror(number), full ? ". Nothing acknowledged is lost: free some space and try again" : "");
}

class PosixFile final : public File, public FileLock {
 public:
  PosixFile(std::string path, int flags)
      : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) FailWithErrno("open", path_);
  }
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;
  ~PosixFile() override { close(descriptor_); }

  size_t ReadAt(uint64_t offset, char* buffer, size_t size) override {
    size_t filled = 0;
    while (filled < size) {
      ssize_t count = pread(descriptor_, buffer + filled, size - filled, static_cast<off_t>(offset + filled));
      // A pipe, as from `<(command)`, has no offsets and is only ever read in order.
      if (count < 0 && errno == ESPIPE) count = read(descriptor_, buffer + filled, size - filled);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) FailWithErrno("read", path_);
      if (count > 0) filled += count;
    }
    return filled;
  }

  void WriteAt(uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) FailWithErrno("write", path_);
      bytes.remove_prefix(count);
      offset += count;
    }
  }

  void Truncate(uint64_t size) override {
    if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) FailWithErrno("truncate", path_);
  }

  void Sync() override {
    if (fsync(descriptor_) != 0) FailWithErrno("sync", path_);
  }

  // Without a flag that waits, this leaves any failure of the disk for Sync to report.
  void StartWriteback(uint64_t offset, uint64_t size) override {
    sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size), SYNC_FILE_RANGE_WRITE);
  }

  uint64_t Size() override {
    struct stat status{};
    if (fstat(descriptor_, &status) != 0) FailWithErrno("measure", path_);
    return status.st_size;
  }

  bool TryLock() {
    if (flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) FailWithErrno("lock", path_);
    return false;
  }

 private:
  std::string path_;
  int descriptor_;
};

struct DirectoryCloser {
  void operator()(DIR* directory) const { closedir(directory); }
};

class PosixFileSystem final : public FileSystem {
 public:
  std::unique_ptr<File> Open(const std::string& path, Mode mode) override {
    const int flags =
        mode == Mode::kRead ? O_RDONLY : O_RDWR | O_CREAT | (mode == Mode::kReplace ? O_TRUNC : 0);
    return std::make_unique<PosixFile>(path, flags);
  }

  std::optional<FileInfo> Stat(const std::string& path) override {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return {};
      FailWithErrno("examine", path);
    }
    return FileInfo{
        S_ISDIR(status.st_mode), static_cast<uint64_t>(status.st_size),
        std::chrono::sys_seconds(std::chrono::seconds(status.st_mtim.tv_sec)) +
            std::chrono::milliseconds(status.st_mtim.tv_nsec / 1'000'000),
        (status.st_ino << 32) ^ (status.st_ctim.tv_sec * 1'000'000'000ULL + status.st_ctim.tv_nsec)};
  }

  std::vector<std::string> List(const std::string& directory) override {
    const std::unique_ptr<DIR, DirectoryCloser> stream(opendir(directory.c_str()));
    if (!stream) FailWithErrno("list", directory);
    std::vector<std::string> names;
    errno = 0;
    while (const dirent* entry = readdir(stream.get())) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
      errno = 0;
    }
    if (errno != 0) FailWithErrno("list", directory);
    std::sort(names.begin(), names.end());
    return names;
  }

  void MakeDirectory(const std::string& path) override {
    if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) FailWithErrno("create the folder", path);
  }

  void MakePrivate(const std::string& directory) override {
    struct stat status{};
    if (stat(directory.c_str(), &status) != 0) FailWithErrno("examine", directory);
    const mode_t outsiders = S_IRWXO | ((status.st_mode & S_ISGID) != 0 ? 0 : S_IRWXG);
    if ((status.st_mode & outsiders) == 0) return;
    // A sticky folder, such as /tmp, is there for everyone.
    if ((status.st_mode & S_ISVTX) == 0 &&
        chmod(directory.c_str(), status.st_mode & ALLPERMS & ~outsiders) == 0)
      return;
    Fail(ErrorCode::kInvalid,
         "other accounts can read {}, and it is not this account's to close. Raw records would go there, so "
         "name a folder of Weir's own, or have the owner run: chmod o=,g+s,-t {}",
         directory, ShellQuote(directory));
  }

  void Rename(const std::string& from, const std::string& to) override {
    if (rename(from.c_str(), to.c_str()) != 0) FailWithErrno("create", to);
  }

  void Remove(const std::string& path) override {
    if (remove(path.c_str()) != 0 && errno != ENOENT) FailWithErrno("remove", path);
  }

  void SyncDirectory(const std::string& path) override { PosixFile(path, O_RDONLY | O_DIRECTORY).Sync(); }

  DiskSpace Space(const std::string& path) override {
    struct statvfs status{};
    if (statvfs(path.c_str(), &status) != 0) FailWithErrno("measure the disk of", path);
    return {status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
  }

  std::unique_ptr<FileLock> TryLock(const std::string& path) override {
    auto file = std::make_unique<PosixFile>(path, O_RDWR | O_CREAT);
    return file->TryLock() ? std::move(file) : nullptr;
  }
};

}  // namespace

FileSystem& SystemFiles() {
  static PosixFileSystem files;
  return files;
}

}  // namespace weir
