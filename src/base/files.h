#pragma once

#include "base/file_system.h"

namespace weir {

std::string JoinPath(std::string_view directory, std::string_view path);  // An absolute `path` wins.
std::string BaseName(std::string_view path);
std::string DirectoryName(std::string_view path);  // "." for a bare name.
std::string AbsolutePath(std::string_view path);

std::unique_ptr<ByteSource> OpenSource(FileSystem& files, const std::string& path);
std::string ReadFile(FileSystem& files, const std::string& path);

// Creates the folder and its parents, durably.
void MakeDirectories(FileSystem& files, const std::string& path);
void RemoveTree(FileSystem& files, const std::string& path);

// Writes a new file through a buffer. Without Close, the file is removed again.
class FileSink final : public ByteSink {
 public:
  FileSink(FileSystem& files, std::string path);
  ~FileSink() override;

  void Write(std::string_view bytes) override;
  void Flush();  // Lets readers of the file see all that was written.
  void Close();  // Syncs the content, not the folder.
  // Closes, then renames durably: `path` is there whole or not at all.
  void CloseAs(const std::string& path);

 private:
  void Put(std::string_view bytes);

  FileSystem& files_;
  std::string path_;
  std::unique_ptr<File> file_;
  std::string buffer_;
  uint64_t offset_ = 0;
  uint64_t written_back_ = 0;
};

// Replaces a file durably, whole or not at all.
void WriteFile(FileSystem& files, const std::string& path, std::string_view bytes);

}  // namespace weir
