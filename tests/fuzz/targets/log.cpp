#include "base/error.h"
#include "base/hash.h"
#include "fuzz/targets.h"
#include "log/embedded/format.h"
#include "log/embedded/segment_log.h"
#include "support/simulated_disk.h"

namespace weir::fuzz {
namespace {

constexpr const char* kLogFolder = "/log";
constexpr log::Options kSmallLog{.segment_bytes = 600, .frame_bytes = 32};
constexpr int kLogEntries = 6;

std::string EntryBytes(int64_t sequence) {
  return std::string(sequence * 17 % 70, static_cast<char>('a' + sequence));
}

struct SoundLog {
  SoundLog() {
    std::vector<log::Entry> recovered;
    const auto writer = log::SegmentLog::Open(disk, kLogFolder, kSmallLog, {}, recovered);
    for (int sequence = 1; sequence <= kLogEntries; ++sequence) {
      entries.push_back(writer->Append(Json::Object({{"n", sequence}}), *StringSource(EntryBytes(sequence))));
      writer->Sync();
    }
  }

  testing::SimulatedDisk disk;
  std::vector<log::Entry> entries;
};

class Script {
 public:
  explicit Script(std::string_view bytes) : bytes_(bytes) {}

  bool done() const { return bytes_.empty(); }
  std::string_view Take(size_t count) {
    const std::string_view taken = bytes_.substr(0, count);
    bytes_.remove_prefix(taken.size());
    return taken;
  }
  int64_t Number(size_t size = 1) {
    int64_t number = 0;
    for (const char byte : Take(size)) number = number * 256 + static_cast<uint8_t>(byte);
    return number;
  }

 private:
  std::string_view bytes_;
};

// Frames whose checksums hold, so that the code behind the checksums is reached too.
std::string ForgeFrames(Script& script, uint64_t salt, int64_t offset) {
  std::string frames;
  log::FrameHeader frame{.sequence = Sequence{script.Number()}, .synced = Sequence{script.Number()}};
  for (int64_t count = script.Number() % 5; count > 0; --count) {
    frame.kind = static_cast<log::FrameKind>(script.Number());
    const std::string_view payload = script.Take(script.Number());
    frame.length = static_cast<uint32_t>(payload.size());
    frame.hash = Hash64(payload, frame.hash);
    log::AppendFrameHeader(frame, salt, offset + static_cast<int64_t>(frames.size()), frames);
    frames += payload;
  }
  return frames;
}

// Returns whether the edit was a forgery.
bool Damage(FileSystem& files, const SoundLog& sound, Script& script) {
  const int64_t action = script.Number() % 6;
  const log::Entry& entry = sound.entries[script.Number() % kLogEntries];
  const std::string path = log::SegmentPath(kLogFolder, entry.start.segment);
  if (action == 0) {
    files.Remove(path);
    return false;
  }
  const auto file = files.Open(path, FileSystem::Mode::kUpdate);
  if (action == 1) {
    file->Truncate(script.Number(2) % 1024);
  } else if (action <= 3) {
    const int64_t offset = script.Number(2) % 1024;
    file->WriteAt(offset, script.Take(script.Number()));
  } else {
    const auto original = sound.disk.Clone();
    const uint64_t salt =
        log::ReadFileHeader(*original->Open(path, FileSystem::Mode::kRead), path, entry.start.segment).salt;
    const int64_t offset = action == 4 ? entry.start.offset : entry.end.offset;
    file->WriteAt(offset, ForgeFrames(script, salt, offset));
  }
  return action > 3;
}

}  // namespace

// The input lists damage to a sound log. An entry then reads as it was written, or is reported.
void LogSegments(std::string_view input) {
  static const SoundLog sound;
  const auto disk = sound.disk.Clone();
  Script script(input);
  const int64_t acknowledged = script.Number() % (kLogEntries + 1);
  bool forged = false;
  while (!script.done()) forged |= Damage(*disk, sound, script);

  const auto unless_reported = [](const auto& work) {
    try {
      work();
    } catch (const Error& error) {
      WEIR_CHECK(error.code() == ErrorCode::kCorrupt);
    }
  };
  std::vector<log::Entry> entries(sound.entries.begin(), sound.entries.begin() + acknowledged);
  unless_reported([&] {
    const log::Mark mark =
        entries.empty() ? log::Mark() : log::Mark{entries.back().sequence, entries.back().end};
    std::vector<log::Entry> recovered;
    const auto opened = log::SegmentLog::Open(*disk, kLogFolder, kSmallLog, mark, recovered);
    entries.insert(entries.end(), recovered.begin(), recovered.end());
    const log::Entry added = opened->Append(Json::Object(), *StringSource("new"));
    opened->Sync();
    WEIR_CHECK(forged || entries.empty() || added.sequence > entries.back().sequence);
    WEIR_CHECK(ReadAll(*log::ReadEntry(*disk, kLogFolder, added.sequence, added.start)) == "new");
  });
  for (const log::Entry& entry : entries) {
    unless_reported([&] {
      const std::string bytes = ReadAll(*log::ReadEntry(*disk, kLogFolder, entry.sequence, entry.start));
      WEIR_CHECK(forged || bytes == EntryBytes(entry.sequence.value));
    });
  }
}

}  // namespace weir::fuzz
