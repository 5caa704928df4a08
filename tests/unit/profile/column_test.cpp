#include <arrow/type.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "profile/profiler.h"
#include "profile/serializer.h"
#include "record/binary_schema.h"

namespace weir::profile {
namespace {

std::shared_ptr<arrow::Schema> EveryKindOfColumn() {
  using arrow::field;
  return arrow::schema(
      {field("id", arrow::int64()), field("few", arrow::int8()), field("wide", arrow::int64()),
       field("price", arrow::decimal128(38, 2)), field("real", arrow::float64()),
       field("single", arrow::float32()), field("flag", arrow::boolean()),
       field("at", arrow::timestamp(arrow::TimeUnit::MILLI, "UTC")), field("day", arrow::date32()),
       field("note", arrow::utf8()), field("kind", arrow::dictionary(arrow::int32(), arrow::utf8())),
       field("labels", arrow::map(arrow::utf8(), arrow::int32())),
       field("items",
             arrow::list(arrow::struct_({field("sku", arrow::large_utf8()), field("n", arrow::uint16())})))});
}

Json RandomRow(std::mt19937_64& random, int64_t id) {
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random() % limit); };
  const auto sized = [&](int digits) {
    return below(std::llround(std::pow(10, 1 + below(digits)))) * (below(9) == 0 ? -1 : 1);
  };
  const std::string time =
      fmt::format("{}-{:02}-{:02}", below(50) == 0 ? 1970 + below(300) : 2026, 1 + below(12), 1 + below(28));
  const std::array<Json, 4> reals = {static_cast<double>(sized(12)) / std::pow(10, below(9)),
                                     static_cast<double>(sized(4)) * 1e6,
                                     1 / static_cast<double>(1 + below(99)), "NaN"};
  const std::array<std::string, 5> notes = {"", "N/A", "Zürich", std::to_string(sized(5)),
                                            std::string(1 + below(90), 'x')};
  Json row =
      Json::Object({{"id", id},
                    {"few", below(7) - 3},
                    {"wide", sized(18)},
                    {"price", Json::Number(fmt::format("{}.{:02}", sized(id > 4000 ? 18 : 9), below(100)))},
                    {"real", reals[below(4)]},
                    {"single", static_cast<double>(below(999)) / 8},
                    {"flag", below(2) == 0},
                    {"at", fmt::format("{}T07:{:02}:00.250Z", time, below(60))},
                    {"day", time},
                    {"note", notes[below(5)]},
                    {"kind", notes[below(3)]},
                    {"labels", Json::Object({{notes[1 + below(2)], sized(3)}})},
                    {"items", Json::Array()}});
  for (int64_t left = below(3); left > 0; --left) {
    row.Find("items")->Push(below(9) == 0 ? Json()
                                          : Json::Object({{"sku", notes[below(5)]}, {"n", below(500)}}));
  }
  row.members()[1 + below(std::ssize(row.members()) - 1)].value = nullptr;
  return row;
}

std::string RandomFile(record::Format format, uint64_t seed, int64_t rows) {
  std::mt19937_64 random(seed);
  StringSink file;
  const auto schema =
      std::make_shared<record::BinarySchema>(record::BinarySchema{.columns = EveryKindOfColumn()});
  const auto writer = record::OpenWriter(file, {.format = format, .schema = schema});
  for (int64_t id = 0; id < rows; ++id) writer->Write(RandomRow(random, id));
  writer->Finish();
  return file.text;
}

Profile ProfileOfFile(const std::string& file, bool by_column, uint64_t at_once) {
  const auto reader = record::OpenReader(StringSource(file), "");
  Profiler profiler(*reader, {.key = {FieldPath::Parse("id")}, .sampled_rows = 100});
  for (record::Record record; !by_column && reader->Next(record);) profiler.Add(record);
  while (const record::Block* block = reader->PeekBlock()) profiler.Add(*block, reader->TakeRows(at_once));
  return profiler.Finish();
}

std::vector<uint64_t> SampledLines(const Profile& profile) {
  std::vector<uint64_t> lines;
  for (const RowSample::Row& row : profile.sample->rows()) lines.push_back(row.line);
  return lines;
}

TEST(ColumnTest, GivesTheProfileThatRecordsGive) {
  for (const auto& [rows, at_once] : {std::pair(90, 1000), std::pair(700, 1), std::pair(5000, 777)}) {
    for (const record::Format format : {record::Format::kParquet, record::Format::kArrow}) {
      const std::string file = RandomFile(format, rows, rows);
      Profile by_record = ProfileOfFile(file, false, 0);
      Profile by_column = ProfileOfFile(file, true, at_once);
      ASSERT_EQ(by_column.records, rows);
      EXPECT_EQ(by_column.key.smallest, by_record.key.smallest);
      EXPECT_EQ(SampledLines(by_column), SampledLines(by_record));
      for (auto& [path, field] : by_column.fields) {
        FieldProfile& right = by_record.fields.at(path);
        if (field.copies.of < field.scalars() || right.copies.of < field.scalars())
          field.copies = right.copies;  // Each is of a sample of its own.
        EXPECT_TRUE(Serializer::Write(field) == Serializer::Write(right)) << path.str() << " of " << rows;
      }
      EXPECT_TRUE(Serializer::Write(by_column) == Serializer::Write(by_record));
    }
  }
}

}  // namespace
}  // namespace weir::profile
