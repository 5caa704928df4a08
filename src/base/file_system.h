#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"

namespace weir {

// Written bytes survive a power cut only after Sync.
class File {
 public:
  virtual ~File() = default;
  virtual size_t ReadAt(uint64_t offset, char* buffer, size_t size) = 0;  // Short only at the end.
  virtual void WriteAt(uint64_t offset, std::string_view bytes) = 0;
  virtual void Truncate(uint64_t size) = 0;
  virtual void Sync() = 0;
  // Sets the disk to work on these bytes now, so that Sync has less to wait for. It promises nothing.
  virtual void StartWriteback(uint64_t /*offset*/, uint64_t /*size*/) {}
  virtual uint64_t Size() = 0;
};

class FileLock {
 public:
  virtual ~FileLock() = default;
};

struct FileInfo {
  bool is_directory = false;
  uint64_t size = 0;
  std::chrono::sys_time<std::chrono::milliseconds> modified;
  uint64_t identity = 0;  // Differs in a copy, and once the file or its rights have changed.
};

struct DiskSpace {
  uint64_t total_bytes = 0;
  uint64_t free_bytes = 0;
};

// Every file that Weir keeps goes through here, so that tests can fail a call or cut the power.
// Creating, renaming and removing survive a power cut only after SyncDirectory. Failures throw
// Error(kNotFound) or Error(kIo). Safe to share between threads.
class FileSystem {
 public:
  enum class Mode {
    kRead,
    kUpdate,   // Reads and writes; creates the file if it is missing.
    kReplace,  // As kUpdate, and empties it.
  };

  virtual ~FileSystem() = default;
  virtual std::unique_ptr<File> Open(const std::string& path, Mode mode) = 0;
  virtual std::optional<FileInfo> Stat(const std::string& path) = 0;
  virtual std::vector<std::string> List(const std::string& directory) = 0;  // Names, sorted.
  virtual void MakeDirectory(const std::string& path) = 0;                  // Fine if it exists.
  virtual void Rename(const std::string& from, const std::string& to) = 0;
  virtual void Remove(const std::string& path) = 0;  // A file or an empty folder. Fine if it is missing.
  // Shuts other accounts out of a folder. Its group stays in only if the folder is setgid, which nothing is
  // by accident.
  virtual void MakePrivate(const std::string& /*directory*/) {}
  virtual void SyncDirectory(const std::string& path) = 0;
  virtual DiskSpace Space(const std::string& path) = 0;
  // Null while another holder has it. Ends with the object, or with its process.
  virtual std::unique_ptr<FileLock> TryLock(const std::string& path) = 0;
};

FileSystem& SystemFiles();

}  // namespace weir
