#include "base/error.h"
#include "detect/packing.h"
#include "unit/detect/test_feed.h"

namespace weir::detect {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

std::vector<std::string> StillLearning(const Baseline& baseline) {
  const Json summary = baseline.Summary();
  std::vector<std::string> checks;
  for (const Json& check : summary["learning"].items()) checks.push_back(check.text());
  return checks;
}

TEST(SavedBaseline, AStatisticThatWasNotStoredIsLearningAndOneOfZeroIsNot) {
  TestFeed feed;
  const auto days = [&](int count) {
    for (int day = 0; day < count; ++day) feed.Send("{\"level\":1}\n{\"level\":2}\n");
  };
  days(10);
  const SavedBaseline saved = feed.baseline.Save();
  FieldHistories fields;
  const std::string_view feed_wide = Unpack(saved, fields);
  std::vector<FieldSummary>& recent = fields.at(FieldPath::Parse("level")).recent;
  ASSERT_EQ(recent.back().drift, 0);
  EXPECT_THAT(StillLearning(Baseline({}, saved)), Not(Contains("distributions")));

  for (FieldSummary& one : recent) one.drift = std::nanf("");
  const SavedBaseline without = Pack(feed_wide, fields);
  ASSERT_LE(without.fields.at(0).bytes.size(), saved.fields.at(0).bytes.size() - 9 * (1 + sizeof(float)));
  feed.baseline = Baseline({}, without);
  days(3);
  EXPECT_THAT(StillLearning(feed.baseline), Contains("distributions"));
  days(1);
  EXPECT_THAT(StillLearning(feed.baseline), Not(Contains("distributions")));
}

TEST(SavedBaseline, APieceOfAStreamChangesOnlyTheFeedWidePart) {
  TestFeed feed;
  feed.Days(6, 50);
  feed.stream = true;
  const SavedBaseline before = feed.baseline.Save();
  feed.Day(3);
  const SavedBaseline after = feed.baseline.Save();
  EXPECT_NE(after.feed_wide, before.feed_wide);
  ASSERT_EQ(after.fields.size(), 5);
  for (size_t i = 0; i < 5; ++i) EXPECT_EQ(after.fields[i].bytes, before.fields.at(i).bytes);
}

TEST(SavedBaseline, LoadsItsFieldsInAnyOrder) {
  TestFeed feed;
  feed.Days(3, 20);
  SavedBaseline saved = feed.baseline.Save();
  std::ranges::reverse(saved.fields);
  EXPECT_EQ(StoredBytes(Baseline({}, saved)), StoredBytes(feed.baseline));
}

TEST(SavedBaseline, RefusesANewerFormat) {
  SavedBaseline saved = Baseline({}).Save();
  ++saved.feed_wide[std::string_view("weir-baseline").size()];
  EXPECT_THAT([&] { Baseline({}, saved); }, ThrowsMessage<Error>(HasSubstr("newer Weir: it has format 3")));
}

TEST(SavedBaseline, RefusesAPartThatIsDamagedOrMissing) {
  TestFeed feed;
  feed.Days(3, 20);
  SavedBaseline saved = feed.baseline.Save();
  for (std::string* part : {&saved.feed_wide, &saved.fields.back().bytes}) {
    const std::string sound = *part;
    for (size_t at = 0; at + 1 < sound.size(); at += at < 30 ? 1 : 97) {
      ++(*part)[at];
      EXPECT_THROW(Baseline({}, saved), Error) << at;
      *part = sound.substr(0, at + 1);
      EXPECT_THROW(Baseline({}, saved), Error) << at;
      *part = sound;
    }
  }
  saved.fields.pop_back();
  EXPECT_THAT([&] { Baseline({}, saved); }, ThrowsMessage<Error>(HasSubstr("damaged")));
}

}  // namespace
}  // namespace weir::detect
