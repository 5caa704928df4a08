#include <sys/resource.h>

#include "base/error.h"
#include "read_back.h"
#include "record/read_limits.h"

namespace weir::record {
namespace {

std::string ObjectOfKeys(std::string_view prefix, size_t first, size_t count, std::string_view value = "1") {
  std::string text = "{";
  for (size_t key = first; key < first + count; ++key)
    text += fmt::format("\"{}{}\":{},", prefix, key, value);
  text.back() = '}';
  return text;
}

std::string KeyOfLetters(size_t number) {
  std::string key;
  for (; number > 0; number /= 26) key += static_cast<char>('a' + number % 26);
  return key;
}

int64_t PeakMiB() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss >> 10;
}

}  // namespace

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Limits, ThousandsOfFieldsWork) {
  for (const std::string& line :
       {ObjectOfKeys("f", 0, kMaxFields), "{\"x\":" + ObjectOfKeys("f", 0, 5000) + "}"}) {
    const auto reader = OpenReader(StringSource(Repeat(line + "\n", 2)), "f.jsonl");
    ReadBack read;
    Drain(*reader, read);
    EXPECT_TRUE(read.records == Lines(2, line));
    EXPECT_THAT(reader->fields().Maps(), IsEmpty());
  }
  EXPECT_EQ(ReadBatch(Repeat("c,", 4999) + "c\n" + Repeat("1,", 4999) + "1\n", "f.csv").records.size(), 1);
}

TEST(Limits, ARecordPastALimitIsRefusedAndTheNextIsRead) {
  const std::pair<std::string, std::string> cases[] = {
      {ObjectOfKeys("f", 0, kMaxFields + 1), "more than 20,000 fields"},
      {Repeat("{\"a\":", kMaxDepth + 1) + "1" + Repeat("}", kMaxDepth + 1), "more than 100 deep"},
      {"{\"a\":" + Repeat("[", 500000) + Repeat("]", 500000) + "}", "more than 100 deep"},
      {"{\"" + std::string(kMaxPathBytes + 1, 'k') + "\":1}", "longer than 2,048 bytes"},
      {"{" + Repeat("\"a\":1,", 5000) + "\"a\":1}", "more than 100 times"},
      {"{\"a\":\"" + std::string(kMaxRecordBytes, 'x') + "\"}", "larger than 16 MiB"},
  };
  for (const auto& [record, cause] : cases) {
    for (const ReadBack& read :
         {ReadBatch(record + "\n{\"z\":1}", "f.jsonl"), ReadBatch("[" + record + ",{\"z\":1}]", "f.json")}) {
      EXPECT_THAT(read.problems, ElementsAre(HasSubstr(cause)));
      EXPECT_THAT(read.records, ElementsAre(R"({"z":1})"));
    }
  }
  EXPECT_THAT(ReadBatch(Repeat("c,", kMaxFields) + "c\n", "f.csv").problems,
              ElementsAre(HasSubstr("20,001 columns")));
  EXPECT_THAT(ReadBatch(Repeat("{\"a\":", kMaxDepth) + "1" + Repeat("}", kMaxDepth), "f.jsonl").problems,
              IsEmpty());
}

TEST(Limits, ACompressionBombNeedsLittleMemory) {
  const std::string bomb = Repeat(Compressed(std::string(8 << 20, 'x'), Compression::kZstd), 48);
  const int64_t before = PeakMiB();
  const std::pair<std::string, std::string> around[] = {
      {"{\"z\":1}\n{\"a\":\"", "\"}\n"}, {"[{\"z\":1},{\"a\":\"", "\"}]"}, {"z\n1\n\"", "\"\n"}};
  for (const auto& [start, end] : around) {
    const ReadBack read =
        ReadBatch(Compressed(start, Compression::kZstd) + bomb + Compressed(end, Compression::kZstd), "f");
    EXPECT_THAT(read.problems, ElementsAre(HasSubstr("larger than 16 MiB")));
    EXPECT_EQ(read.records.size(), 1);
  }
  EXPECT_LT(PeakMiB() - before, 200);  // Of 384 unpacked.
}

TEST(Maps, ObjectsKeyedByIdsAreMapsFromTheFirstRecord) {
  for (const char* key :
       {"17", "2024-01-05", "user_48213", "ann@example.com", "3f2b8c1e-9a4d-4c1e-8f00-aa12bc34de56"}) {
    const std::string line = fmt::format(R"({{"by":{{"{}":{{"n":1}}}}}})", key);
    const ReadBack read = ReadBatch(line, "f.jsonl");
    EXPECT_THAT(read.cells, ElementsAre("by:object= by{}:object= by{}.n:number=1"));
    EXPECT_THAT(read.records, ElementsAre(line));
  }
  EXPECT_THAT(ReadBatch(R"({"q":{"p50":1,"line2":2}})", "f.jsonl").cells,
              ElementsAre("q:object= q.p50:number=1 q.line2:number=2"));
}

TEST(Maps, AnObjectWhoseKeysKeepChangingBecomesOne) {
  Lines lines;
  std::string text;
  for (size_t number = 1; number <= 3000; ++number) {
    text += lines.emplace_back(fmt::format(R"({{"by":{{"{}":1}},"n":2}})", KeyOfLetters(number))) + "\n";
  }
  const auto reader = OpenReader(StringSource(text), "f.jsonl");
  ReadBack read;
  Drain(*reader, read);
  EXPECT_TRUE(read.records == lines);
  EXPECT_EQ(read.cells.back(), "by:object= by{}:number=1 n:number=2");
  EXPECT_LT(reader->fields().size(), 1010);
  EXPECT_TRUE(reader->fields().superseded(2));
}

TEST(Maps, OneObjectWithMoreKeysThanTheLimitBecomesOne) {
  const std::string line = "{\"by\":" + ObjectOfKeys("k", 0, 15000, R"({"n":1})") + "}";
  const ReadBack read = ReadBatch(line, "f.jsonl");
  EXPECT_TRUE(read.records == Lines{line});
  EXPECT_TRUE(read.cells.at(0).starts_with("by:object= by{}:object= by{}.n:number=1"));
}

TEST(Maps, CanBeDeclared) {
  EXPECT_THAT(
      ReadBatch(R"({"a":[{"tags":{"env":"x"}}]})", "f.jsonl", OptionsFrom("maps: ['a[].tags']")).cells,
      ElementsAre("a:array= a[]:object= a[].tags:object= a[].tags{}:string=x"));
}

}  // namespace weir::record
