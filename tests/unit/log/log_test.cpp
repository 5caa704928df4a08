#include "base/hash.h"
#include "fixture.h"
#include "log/embedded/format.h"
#include "support/temp_folder.h"

namespace weir::log {
namespace {

using ::testing::HasSubstr;

TEST(Log, GivesBackEntriesOfAnySizeFromARealDisk) {
  const testing::TempFolder folder;
  std::vector<Entry> recovered;
  const auto log = SegmentLog::Open(SystemFiles(), folder / "log", {}, {}, recovered);
  for (const size_t size : {0, 1, (1 << 20) - 1, 1 << 20, (3 << 20) + 1}) {
    const std::string bytes = RandomBytes(size);
    const Entry entry = log->Append(Json::Object(), *StringSource(bytes));
    log->Sync();
    EXPECT_EQ(entry.bytes, size);
    EXPECT_EQ(entry.sha256, Sha256Hex(bytes));
    EXPECT_TRUE(Read(SystemFiles(), entry, folder / "log") == bytes);
  }
}

TEST(Log, RecoversTheEntriesAfterTheMarkAcrossSegments) {
  SimulatedDisk disk;
  const std::vector<Entry> entries = Fill(disk, 9);
  ASSERT_GT(entries.back().start.segment, entries[2].start.segment + 1);
  const Opened opened(disk, MarkOf(entries[2]));
  ASSERT_EQ(opened.recovered.size(), 6U);
  for (const Entry& entry : opened.recovered) {
    const Entry& written = entries[entry.sequence.value - 1];
    EXPECT_EQ(entry.header, written.header);
    EXPECT_EQ(entry.sha256, written.sha256);
    EXPECT_EQ(entry.bytes, written.bytes);
    EXPECT_EQ(entry.end.offset, written.end.offset);
  }
  EXPECT_EQ(Append(*opened.log, 10).sequence.value, 10);
}

TEST(Log, OpeningCostsTheSameHoweverLongTheLogIs) {
  const auto calls_to_open = [](int count) {
    SimulatedDisk disk;
    const Mark mark = MarkOf(Fill(disk, count).back());
    const int64_t before = disk.calls();
    const Opened opened(disk, mark);
    return disk.calls() - before;
  };
  EXPECT_EQ(calls_to_open(300), calls_to_open(3));
}

TEST(Log, ASourceThatFailsLeavesNoEntry) {
  struct Failing final : ByteSource {
    size_t Read(char* buffer, size_t size) override {
      if (++reads > 3) Fail(ErrorCode::kUnavailable, "hung up");
      std::fill_n(buffer, size, 'x');
      return size;
    }
    int reads = 0;
  } source;
  SimulatedDisk disk;
  const Opened opened(disk);
  EXPECT_EQ(Failure(ErrorCode::kUnavailable, [&] { opened.log->Append(Json(), source); }), "hung up");
  EXPECT_EQ(disk.Stat(kFirstSegment)->size, uint64_t{kFileHeaderBytes});
  EXPECT_EQ(Append(*opened.log, 1).sequence.value, 1);
}

TEST(Log, RefusesANewerFormat) {
  SimulatedDisk disk;
  const Entry entry = Fill(disk, 1).back();
  std::string header = ReadFile(disk, kFirstSegment).substr(0, kFileHeaderBytes - 8);
  header[8] = 2;
  AppendLittleEndian(Hash64(header), 8, header);
  disk.Open(kFirstSegment, FileSystem::Mode::kUpdate)->WriteAt(0, header);
  EXPECT_THAT(Failure(ErrorCode::kCorrupt, [&] { Opened(disk, MarkOf(entry)); }), HasSubstr("Upgrade Weir"));
  EXPECT_THAT(Failure(ErrorCode::kCorrupt, [&] { Read(disk, entry); }), HasSubstr("format 2"));
}

TEST(Log, DropsWholeSegmentsAndKeepsCounting) {
  SimulatedDisk disk;
  const std::vector<Entry> entries = Fill(disk, 9);
  const Mark mark = MarkOf(entries.back());
  {
    const Opened opened(disk, mark);
    opened.log->Replace(entries[0].sequence, entries[0].start, *StringSource("other"));
    opened.log->DropBefore(2);
    EXPECT_EQ(opened.log->Segments().front().number, 2);
    EXPECT_THAT(Failure(ErrorCode::kCorrupt, [&] { Read(disk, entries[0]); }), HasSubstr("missing"));
    opened.log->DropBefore(1000);
    EXPECT_EQ(Read(disk, entries.back()), Payload(9));
    opened.log->Seal();
    opened.log->DropBefore(1000);
  }
  disk.CutPower();
  EXPECT_EQ(disk.List(kFolder).size(), 1U);
  EXPECT_EQ(Append(*Opened(disk, mark).log, 10).sequence.value, 10);
}

TEST(Log, SkippedSequencesStaySkipped) {
  SimulatedDisk disk;
  const Mark mark = MarkOf(Fill(disk, 2).back());
  Opened(disk, mark).log->Skip(60);
  Opened(disk, mark).log->Skip(40);
  disk.CutPower();
  const Opened opened(disk, mark);
  EXPECT_EQ(Append(*opened.log, 3).sequence.value, 103);
  EXPECT_EQ(opened.log->Segments().front().last.value, 2);
  EXPECT_EQ(Opened(disk).recovered.size(), 3U);
  opened.log->DropBefore(1000);
  EXPECT_EQ(Opened(disk, mark).recovered.size(), 1U);
}

TEST(Log, ACopyEndsAtItsMark) {
  SimulatedDisk disk;
  const std::vector<Entry> entries = Fill(disk, 9);
  for (const Entry& last : entries) {
    const std::string copy = fmt::format("/copy{}", last.sequence.value);
    CopyLog(disk, kFolder, copy, MarkOf(last));
    disk.CutPower();
    std::vector<Entry> recovered;
    SegmentLog::Open(disk, copy, kTiny, {}, recovered);
    ASSERT_EQ(std::ssize(recovered), last.sequence.value);
    EXPECT_EQ(Read(disk, last, copy), Read(disk, last));
  }
}

bool AnyFileHolds(const SimulatedDisk& disk, std::string_view text) {
  return std::ranges::any_of(disk.Contents(),
                             [&](const auto& file) { return file.second.find(text) != std::string::npos; });
}

TEST(Log, AReplacedEntryIsOldOrNewAfterAnyCrashAndLeavesNoTrace) {
  SimulatedDisk start;
  const std::vector<Entry> entries = Fill(start, 4);
  const Entry& target = entries[1];
  bool interrupted = true;
  for (int call = 1; interrupted; ++call) {
    for (uint64_t seed = 0; seed < 4; ++seed) {
      const auto disk = start.Clone();
      const Opened before(*disk, MarkOf(entries.back()));
      disk->Plan(Fault::kStop, call);
      Failure(ErrorCode::kIo,
              [&] { before.log->Replace(target.sequence, target.start, *StringSource("new")); });
      interrupted = disk->struck();
      disk->CutPower(seed);

      ASSERT_EQ(Opened(*disk).recovered.size(), entries.size());
      const std::string bytes = Read(*disk, target);
      ASSERT_TRUE(bytes == "new" || (interrupted && bytes == Payload(2))) << call;
      ASSERT_EQ(AnyFileHolds(*disk, "<002."), bytes != "new") << call;
      for (const int other : {1, 3, 4}) ASSERT_EQ(Read(*disk, entries[other - 1]), Payload(other));
    }
  }
}

}  // namespace
}  // namespace weir::log
