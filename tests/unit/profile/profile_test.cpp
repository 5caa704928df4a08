#include "profile/profile.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "profile/number.h"
#include "profile/padded_text.h"
#include "profile/profiler.h"
#include "profile/serializer.h"

namespace weir::profile {
namespace {

Profile ProfileOf(const std::string& text, std::string_view name = "a.jsonl") {
  return ProfileRecords(*record::OpenReader(StringSource(text), name));
}

std::string Saved(const Profile& profile) { return Serializer::Write(profile); }

TEST(Number, KnowsItsDecadeAndDigits) {
  const std::vector<std::tuple<std::string, double, int, int>> cases = {
      {"4700", 4700, 3, 2},
      {"0.470", 0.47, -1, 2},
      {"-47.05", -47.05, 1, 4},
      {"1.0", 1, 0, 1},
      {"007", 7, 0, 1},
      {"1.5e3", 1500, 3, 2},
      {"1760000000123456789", 1760000000123456789.0, 18, kManyDigits}};
  for (const auto& [text, value, decade, digits] : cases) {
    Number number;
    ASSERT_TRUE(ReadNumber(text, number)) << text;
    EXPECT_EQ(std::tuple(number.value(), number.decade, number.digits), std::tuple(value, decade, digits))
        << text;
  }
  for (const char* text : {"", "-", "1.", "1.2.3", "12a", "12345e67", "1e999", "nan"}) {
    Number number;
    EXPECT_FALSE(ReadNumber(text, number)) << text;
  }
}

TEST(Number, ReadsTheSameAWordAtATime) {
  std::mt19937 random(3);
  const auto pick = [&](std::string_view from) { return from[random() % from.size()]; };
  int numbers = 0;
  for (int round = 0; round < 300000; ++round) {
    const size_t size = 1 + random() % 22;
    std::string bytes;
    for (size_t i = 0; i < size + record::kCellPadding; ++i)
      bytes += pick(random() % 8 == 0 ? "....--eE+/: \xB0" : round % 2 == 0 ? "00001" : "0123456789");
    const std::string_view text(bytes.data(), size);
    Number plain;
    Number fast;
    const bool is_number = ReadNumber(text, plain);
    ASSERT_EQ(ReadPaddedNumber(text, fast), is_number) << text;
    if (!is_number) continue;
    ++numbers;
    const auto parts = [](const Number& of) {
      return std::tuple(of.size, of.negative, of.padded, of.decade, of.digits, of.decimals);
    };
    ASSERT_EQ(parts(fast), parts(plain)) << text;
  }
  EXPECT_GT(numbers, 50000);
}

TEST(Profile, KeepsAbsentNullEmptyAndZeroApart) {
  const Profile profile =
      ProfileOf("{\"a\":1}\n{\"a\":null}\n{\"b\":1}\n{\"a\":\"\"}\n{\"a\":0}\n{\"a\":1.0}\n");
  const FieldProfile& a = *profile.Find(FieldPath::Parse("a"));
  EXPECT_EQ(std::tuple(a.absent(), a.count(kNull), a.count(kEmpty), a.zeros.count), std::tuple(1, 1, 1, 1));
  EXPECT_EQ(std::tuple(a.absent_line, a.classes[kNull].line, a.zeros.line), std::tuple(3, 2, 5));
  EXPECT_EQ(a.values.size(), 2) << "1 and 1.0 are one value";
}

std::string RandomRecords(std::mt19937& random, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    const std::string inner =
        random() % 3 == 0
            ? "{}"
            : fmt::format(R"({{"k{}":"v{}"}})", static_cast<char>('a' + random() % 4), random() % 5);
    text += fmt::format(R"({{"n":{}.{},"o":{}}})"
                        "\n",
                        random() % 100000, random() % 10, random() % 4 == 0 ? "null" : inner);
  }
  return text;
}

TEST(Profile, MergesToTheCountsOfOnePass) {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    const std::string first = RandomRecords(random, 1 + static_cast<int>(random() % (round < 25 ? 4 : 400)));
    const std::string second = RandomRecords(random, 1 + static_cast<int>(random() % 400));
    Profile merged = ProfileOf(first);
    merged.Merge(ProfileOf(second));
    const Profile whole = ProfileOf(first + second);
    ASSERT_EQ(merged.fields.size(), whole.fields.size());
    EXPECT_EQ(std::pair(merged.digest, merged.rows.back().hash),
              std::pair(whole.digest, whole.rows.back().hash));
    for (const auto& [path, field] : whole.fields) {
      const auto counts = [](const FieldProfile& of) {
        return std::tuple(of.slots, of.filled(), of.absent(), of.zeros.count, of.magnitudes.size(),
                          of.traits[kHasDigit].count, of.missing_tail.count);
      };
      EXPECT_EQ(counts(*merged.Find(path)), counts(field)) << path.str();
    }
  }
}

TEST(Profile, DoesNotGrowWithTheRecords) {
  std::mt19937 random(2);
  const size_t small = Saved(ProfileOf(RandomRecords(random, 5000))).size();
  EXPECT_LT(Saved(ProfileOf(RandomRecords(random, 100000))).size(), small * 2);
}

TEST(Profile, SamplesEvenly) {
  std::string text = "n\n";
  for (int i = 0; i < 50000; ++i) text += fmt::format("{}\n", i % 2 == 0 ? i : -i);
  const Profile profile = ProfileOf(text, "a.csv");
  const std::vector<double>& sorted = profile.fields.begin()->second.SortedNumbers();
  EXPECT_NEAR(sorted[sorted.size() / 4], -25000, 7000);
  EXPECT_NEAR(sorted[sorted.size() * 3 / 4], 25000, 7000);
}

}  // namespace
}  // namespace weir::profile
