#include "profile/serializer.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace weir::profile {
namespace {

struct Earlier {
  int64_t count = 0;
  std::array<uint32_t, 2> classes{};
  std::string name;

  void Transfer(Serializer& serializer) {
    serializer(1, count);
    serializer(4, classes);
    serializer(40, name);
  }
};

struct Later {
  int64_t count = 0;
  float spread = 0;
  std::optional<uint64_t> gaps;
  std::array<uint32_t, 3> classes{};
  double sum = 1.5;
  std::map<FieldPath, std::vector<Earlier>> parts;
  std::string name;
  Json rows;

  void Transfer(Serializer& serializer) {
    serializer(1, count);
    serializer.Statistic(2, spread);
    serializer(3, gaps);
    serializer(4, classes);
    serializer(5, sum);
    serializer(6, parts);
    serializer(40, name);
    serializer(41, rows);
  }
};

template <typename To, typename From>
To ReadAs(const From& value) {
  To read;
  Serializer::Read(Serializer::Write(value), read);
  return read;
}

Later FullLater() {
  return {.count = INT64_MIN,
          .spread = 2,
          .gaps = UINT64_MAX,
          .classes = {7, 8, 9},
          .parts = {{FieldPath::Parse("a[].b"), {{.count = -1, .name = "inner"}, {}}}},
          .name = "outer",
          .rows = Json::Parse("[47.50]")};
}

TEST(Serializer, SkipsTagsThatItDoesNotKnow) {
  const auto read = ReadAs<Earlier>(FullLater());
  EXPECT_EQ(read.count, INT64_MIN);
  EXPECT_EQ(read.classes, (std::array<uint32_t, 2>{7, 8}));
  EXPECT_EQ(read.name, "outer");
}

TEST(Serializer, TellsAMissingStatisticFromAMeasuredZero) {
  const auto missing = ReadAs<Later>(Earlier{.count = 5, .name = "kept"});
  EXPECT_TRUE(std::isnan(missing.spread));
  EXPECT_EQ(missing.gaps, std::nullopt);
  EXPECT_EQ(missing.sum, 1.5);
  EXPECT_EQ(missing.name, "kept");
  EXPECT_TRUE(std::isnan(ReadAs<Later>(missing).spread));
  EXPECT_EQ(ReadAs<Later>(missing).gaps, std::nullopt);

  const auto zero = ReadAs<Later>(Later{.spread = 0, .gaps = 0});
  EXPECT_EQ(zero.spread, 0);
  EXPECT_EQ(zero.gaps, 0);
}

TEST(Serializer, GivesBackNestedValuesWhereTheirSizesGainAByte) {
  for (const size_t edge : {128, 16384, 2097152}) {
    for (size_t size = edge - 25; size <= edge; ++size) {
      Later value = FullLater();
      value.parts.begin()->second[0].name = std::string(size, 'x');
      const auto read = ReadAs<Later>(value);
      ASSERT_EQ(read.parts.at(FieldPath::Parse("a[].b")).at(0).name.size(), size);
      ASSERT_EQ(read.gaps, UINT64_MAX);
      ASSERT_EQ(read.rows.Dump(), "[47.50]");
    }
  }
}

TEST(Serializer, RefusesAValueThatIsCutShortOrOfAnotherType) {
  const std::string bytes = Serializer::Write(FullLater());
  Later read;
  EXPECT_THROW(Serializer::Read(bytes.substr(0, bytes.size() - 1), read), Error);
  EXPECT_THROW(Serializer::Read("\x07\x01x", read), Error);  // Tag 1, as text.
}

}  // namespace
}  // namespace weir::profile
