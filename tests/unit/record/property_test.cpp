#include "base/error.h"
#include "base/text.h"
#include "read_back.h"
#include "support/random_data.h"

namespace weir::record {
namespace {

constexpr uint64_t kSeeds = 1500;

struct RandomBatch {
  Layout layout;
  std::string name;
  Lines records;
};

RandomBatch MakeBatch(RandomData& random) {
  RandomBatch batch;
  Layout& layout = batch.layout;
  layout.format = random.Pick({Format::kJsonLines, Format::kJson, Format::kCsv});
  layout.compression =
      random.Pick({Compression::kNone, Compression::kNone, Compression::kGzip, Compression::kZstd});
  layout.encoding = random.Pick({Encoding::kUtf8, Encoding::kUtf8, Encoding::kUtf16Le, Encoding::kUtf16Be});
  layout.byte_order_mark = layout.encoding != Encoding::kUtf8 || random.Below(4) == 0;
  layout.crlf = random.Below(2) == 0;
  layout.delimiter = random.Pick({',', '\t', '|'});
  layout.columns = {"id", "a.b", "c d", "e\"f"};
  layout.columns.resize(1 + random.Below(4));
  if (layout.format == Format::kJson) layout.wrapper = random.Pick({"", "data", "reply.rows"});
  batch.name = fmt::format("f.{}", Name(layout.format));
  for (size_t count = random.Below(12); count > 0; --count) {
    Json record = layout.typed() ? random.Object(3) : Json::Object();
    for (const std::string& column : layout.typed() ? Lines() : layout.columns)
      record.Set(column, random.Text());
    batch.records.push_back(record.Dump());
  }
  return batch;
}

}  // namespace

TEST(ReaderProperty, WhatIsWrittenReadsBackTheSame) {
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    RandomData random(seed);
    const RandomBatch batch = MakeBatch(random);
    const std::string bytes = WriteBatch(batch.records, batch.layout);
    const ReadBack read = ReadBatch(bytes, batch.name, {}, random.Pick({1, 7, 4096}));
    ASSERT_EQ(read.records, batch.records) << "seed " << seed << ": " << Printable(bytes);
    ASSERT_EQ(read.problems, Lines()) << "seed " << seed;
  }
}

TEST(ReaderProperty, AgreesWithSimdjsonOnWhatIsAnObject) {
  size_t accepted = 0;
  for (uint64_t seed = 0; seed < 20 * kSeeds; ++seed) {
    RandomData random(seed);
    const std::string sound = random.Object(3).Dump();
    const std::string line = ReplaceAll(random.Mutate(sound), "\n", " ");
    Lines expected = {sound};
    try {
      const Json parsed = Json::Parse(line);
      if (parsed.is_object()) expected.push_back(parsed.Dump());
    } catch (const Error&) {
      expected.resize(1);
    }
    accepted += expected.size() - 1;
    ASSERT_EQ(ReadBatch(Join({sound, line}, "\n"), "f.jsonl").records, expected)
        << "seed " << seed << ": " << Printable(line);
  }
  EXPECT_GT(accepted, kSeeds);
}

TEST(ReaderProperty, DamagedBytesNeverThrowAndReadTheSameInAnyPieces) {
  for (uint64_t seed = 0; seed < 3 * kSeeds; ++seed) {
    RandomData random(seed);
    const RandomBatch batch = MakeBatch(random);
    const std::string bytes = random.Mutate(WriteBatch(batch.records, batch.layout));
    const ReadBack whole = ReadBatch(bytes, batch.name);
    const ReadBack pieces = ReadBatch(bytes, batch.name, {}, 3);
    ReadBatch(bytes, "stdin");
    // How much of a damaged compressed block comes out does depend on the pieces.
    if (batch.layout.compression != Compression::kNone) continue;
    ASSERT_EQ(whole.records, pieces.records) << "seed " << seed << ": " << Printable(bytes);
    ASSERT_EQ(whole.problems.size(), pieces.problems.size()) << "seed " << seed;
  }
}

TEST(ReaderProperty, ChunksGiveTheSameRecordsAsOnePass) {
  for (uint64_t seed = 0; seed < 3 * kSeeds; ++seed) {
    RandomData random(seed);
    const RandomBatch batch = MakeBatch(random);
    const std::string bytes = random.Mutate(WriteBatch(batch.records, batch.layout));
    const auto reader = OpenReader(StringSource(bytes), batch.name);
    if (!reader->splittable()) continue;
    ReadBack joined;
    for (Chunk chunk; reader->NextChunk(chunk, 1 + random.Below(200));) {
      Drain(*reader->OpenChunk(std::exchange(chunk, {})), joined);
    }
    const ReadBack whole = ReadBatch(bytes, batch.name);
    ASSERT_EQ(joined.records, whole.records) << "seed " << seed << ": " << Printable(bytes);
    ASSERT_EQ(joined.problems, whole.problems) << "seed " << seed << ": " << Printable(bytes);
  }
}

}  // namespace weir::record
