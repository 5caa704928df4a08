#include "fixture.h"

namespace weir::log {
namespace {

constexpr Options kOneSegment{.frame_bytes = 32};

void FlipByte(SimulatedDisk& disk, const std::string& path, int64_t offset) {
  const std::string flipped(1, static_cast<char>(ReadFile(disk, path)[offset] ^ 0x10));
  disk.Open(path, FileSystem::Mode::kUpdate)->WriteAt(offset, flipped);
}

TEST(LogDamage, EveryFlippedByteOfAnAcknowledgedEntryIsReported) {
  SimulatedDisk start;
  const std::vector<Entry> entries = Fill(start, 3, kOneSegment);
  for (int64_t offset = 0; offset < entries.back().end.offset; ++offset) {
    const auto disk = start.Clone();
    FlipByte(*disk, kFirstSegment, offset);
    for (const Entry& entry : entries) {
      const bool hit =
          offset < entries[0].start.offset || (entry.start.offset <= offset && offset < entry.end.offset);
      const std::string failure =
          Failure(ErrorCode::kCorrupt, [&] { EXPECT_EQ(Read(*disk, entry), Payload(entry.sequence.value)); });
      ASSERT_EQ(failure.starts_with(kFirstSegment), hit) << offset;
    }
  }
}

TEST(LogDamage, EveryTruncationIsReportedOrCutsOnlyWhatFollowsTheMark) {
  SimulatedDisk start;
  const std::vector<Entry> entries = Fill(start, 3, kOneSegment);
  for (int64_t size = 0; size < entries.back().end.offset; ++size) {
    const auto disk = start.Clone();
    disk->Open(kFirstSegment, FileSystem::Mode::kUpdate)->Truncate(size);
    if (size < entries[0].end.offset) {
      ASSERT_NE(Failure(ErrorCode::kCorrupt, [&] { Opened(*disk, MarkOf(entries[0])); }), "") << size;
      continue;
    }
    const Opened opened(*disk, MarkOf(entries[0]));
    ASSERT_EQ(opened.recovered.size(), size >= entries[1].end.offset ? 1U : 0U) << size;
    const Entry next = Append(*opened.log, 7);
    ASSERT_EQ(next.sequence.value, 2 + std::ssize(opened.recovered));
    ASSERT_EQ(Read(*disk, next), Payload(7));
  }
}

TEST(LogDamage, DamageBeforeIntactEntriesIsNotCutWhenTheMarkIsLostOrOld) {
  SimulatedDisk start;
  const std::vector<Entry> entries = Fill(start, 3, kOneSegment);
  for (const Mark& mark : {Mark{}, MarkOf(entries[0])}) {
    for (int64_t offset = entries[1].start.offset; offset < entries[1].end.offset; ++offset) {
      const auto disk = start.Clone();
      FlipByte(*disk, kFirstSegment, offset);
      const auto before = disk->Contents();
      ASSERT_THAT(Failure(ErrorCode::kCorrupt, [&] { Opened(*disk, mark); }),
                  ::testing::HasSubstr("entry 2"));
      ASSERT_TRUE(disk->Contents() == before);
    }
  }
}

TEST(LogDamage, AHoleInOneUnacknowledgedGroupIsATornTailOnlyBehindAMark) {
  SimulatedDisk disk;
  const Mark mark = MarkOf(Fill(disk, 1).back());
  const Opened opened(disk, mark, kOneSegment);
  const Entry torn = Append(*opened.log, 2);
  Append(*opened.log, 3);
  FlipByte(disk, kFirstSegment, torn.start.offset);
  EXPECT_NE(Failure(ErrorCode::kCorrupt, [&] { Opened(disk, Mark{}); }), "");
  EXPECT_TRUE(Opened(disk, mark).recovered.empty());
}

TEST(LogDamage, AMissingSegmentIsReported) {
  SimulatedDisk start;
  const std::vector<Entry> entries = Fill(start, 9);
  const std::vector<std::string> names = start.List(kFolder);
  for (size_t i = 1; i < names.size(); ++i) {
    const auto disk = start.Clone();
    disk->Remove(JoinPath(kFolder, names[i]));
    const Mark mark = i + 1 == names.size() ? MarkOf(entries.back()) : MarkOf(entries[0]);
    EXPECT_NE(Failure(ErrorCode::kCorrupt, [&] { Opened(*disk, mark); }), "") << names[i];
  }
}

}  // namespace
}  // namespace weir::log
