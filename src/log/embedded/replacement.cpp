#include "log/embedded/replacement.h"

#include <algorithm>

#include "base/files.h"
#include "log/embedded/entry_reader.h"

namespace weir::log {
namespace {

constexpr std::string_view kDraftEnding = ".draft";

void WipeOriginal(FileSystem& files, const std::string& directory, Location start) {
  const std::string replacement = EntryPath(directory, start, kReplacementEnding);
  const std::string segment = SegmentPath(directory, start.segment);
  if (files.Stat(replacement) && files.Stat(segment)) {
    files.SyncDirectory(directory);  // The replacement must outlast the original.
    const int64_t end =
        ReadFileHeader(*files.Open(replacement, FileSystem::Mode::kRead), replacement, start.segment).anchor;
    const std::string zeros(std::min<int64_t>(end - start.offset, 1 << 20), '\0');
    const auto file = files.Open(segment, FileSystem::Mode::kUpdate);
    for (int64_t at = start.offset; at < end; at += std::ssize(zeros)) {
      file->WriteAt(at, std::string_view(zeros).substr(0, end - at));
    }
    file->Sync();
  }
  files.Remove(EntryPath(directory, start, kDraftEnding));
  files.Remove(EntryPath(directory, start, kWipeEnding));
  files.SyncDirectory(directory);
}

}  // namespace

Entry ReplaceEntry(FileSystem& files, const std::string& directory, EntryWriter& writer, Sequence sequence,
                   Location start, ByteSource& bytes) {
  const Entry original = EntryReader(files, directory, sequence, start).Finish();
  files.Open(EntryPath(directory, start, kWipeEnding), FileSystem::Mode::kReplace)->Sync();
  files.SyncDirectory(directory);

  const std::string draft = EntryPath(directory, start, kDraftEnding);
  const FileHeader header = NewFileHeader(start.segment, original.end.offset);
  const auto file = files.Open(draft, FileSystem::Mode::kReplace);
  file->WriteAt(0, Encode(header));
  Entry entry = writer.Write({.file = file.get(),
                              .salt = header.salt,
                              .start = {start.segment, kFileHeaderBytes},
                              .sequence = sequence},
                             original.header, bytes);
  file->Sync();
  files.Rename(draft, EntryPath(directory, start, kReplacementEnding));
  WipeOriginal(files, directory, start);

  entry.start = original.start;
  entry.end = original.end;
  return entry;
}

void FinishReplacements(FileSystem& files, const std::string& directory) {
  for (const std::string& name : files.List(directory)) {
    if (const auto start = ParseFileName(name, kWipeEnding)) WipeOriginal(files, directory, *start);
  }
}

}  // namespace weir::log
