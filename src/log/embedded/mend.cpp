#include "log/embedded/mend.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "log/embedded/entry_reader.h"

namespace weir::log {
namespace {

// Nothing if what `read` looks at is damaged.
template <typename Read>
auto UnlessDamaged(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorrupt) throw;
    return std::nullopt;
  }
}

std::optional<Entry> SoundEntry(FileSystem& files, const std::string& directory, Sequence sequence,
                                Location start, const std::string& sha256) {
  const auto entry = UnlessDamaged([&] { return EntryReader(files, directory, sequence, start).Finish(); });
  return entry && entry->sha256 == sha256 ? entry : std::nullopt;
}

void CopyInPlace(File& from, File& to, uint64_t begin, uint64_t end) {
  std::string buffer(std::min<uint64_t>(end - begin, 1 << 20), '\0');
  for (uint64_t at = begin; at < end; at += buffer.size()) {
    const size_t size = from.ReadAt(at, buffer.data(), std::min<uint64_t>(buffer.size(), end - at));
    to.WriteAt(at, {buffer.data(), size});
  }
}

}  // namespace

bool IsEntrySound(FileSystem& files, const std::string& directory, Sequence sequence, Location start,
                  const std::string& sha256) {
  return SoundEntry(files, directory, sequence, start, sha256).has_value();
}

bool MendEntry(FileSystem& files, const std::string& directory, const std::string& copy, Sequence sequence,
               Location start, const std::string& sha256) {
  const std::optional<Entry> entry = SoundEntry(files, copy, sequence, start, sha256);
  if (!entry) return false;
  const bool erased = files.Stat(EntryPath(copy, start, kReplacementEnding)).has_value();
  const auto path = [&](const std::string& log) {
    return erased ? EntryPath(log, start, kReplacementEnding) : SegmentPath(log, start.segment);
  };
  const std::unique_ptr<File> good = files.Open(path(copy), FileSystem::Mode::kRead);
  const std::unique_ptr<File> bad = files.Open(path(directory), FileSystem::Mode::kUpdate);
  const auto header = UnlessDamaged([&] { return ReadFileHeader(*bad, path(directory), start.segment); });
  if (header && header->salt != ReadFileHeader(*good, path(copy), start.segment).salt) return false;

  if (!header) CopyInPlace(*good, *bad, 0, kFileHeaderBytes);
  CopyInPlace(*good, *bad, erased ? kFileHeaderBytes : start.offset,
              erased ? good->Size() : entry->end.offset);
  bad->Sync();
  files.SyncDirectory(directory);
  return IsEntrySound(files, directory, sequence, start, sha256);
}

}  // namespace weir::log
