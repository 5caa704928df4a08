#include <random>

#include "checked_feed.h"

namespace weir::detect {
namespace {

using ::testing::HasSubstr;

CheckedFeed ByAccount(const std::string& usual = "", Options options = {}) {
  options.segment_by = {FieldPath::Parse("account")};
  CheckedFeed feed(options);
  for (int day = 0; day < 20 && !usual.empty(); ++day)
    EXPECT_EQ(Summary(feed.Feed("account,spend\n" + usual)), "");
  return feed;
}

TEST(Segments, ThoseThatStopTogetherAreOneFinding) {
  CheckedFeed feed = ByAccount("a,1\nb,1\nc,1\n");
  const auto first = feed.Feed("account,spend\nc,1\n");
  ASSERT_EQ(Summary(first), "warning segment_missing");
  EXPECT_THAT(first[0].message, HasSubstr("account a and b after day20"));
  EXPECT_THAT(first[0].message, HasSubstr("points at the pipeline"));
  for (int day = 0; day < 70; ++day) EXPECT_EQ(feed.Feed("account,spend\nc,1\n").at(0).Key(), first[0].Key());
  feed.Accept(first);
  EXPECT_EQ(Summary(feed.Feed("account,spend\nc,1\n")), "");
}

TEST(Segments, AnOutageDoesNotBecomeAUsualGap) {
  CheckedFeed feed = ByAccount("a,1\nb,1\n");
  for (int day = 0; day < 7; ++day) feed.Feed("account,spend\nb,1\n");
  EXPECT_EQ(Summary(feed.Feed("account,spend\na,1\nb,1\n")), "");
  EXPECT_EQ(Summary(feed.Feed("account,spend\nb,1\n")), "warning segment_missing");
}

TEST(Segments, AWeekdayAccountIsNotMissedOnWeekends) {
  CheckedFeed feed = ByAccount();
  for (int day = 0; day < 33; ++day) {
    EXPECT_EQ(Summary(feed.Feed(day % 7 < 5 ? "account,spend\na,1\nb,1\n" : "account,spend\nb,1\n")), "");
  }
  for (int day = 0; day < 4; ++day) feed.Feed("account,spend\nb,1\n");
  EXPECT_EQ(Summary(feed.Feed("account,spend\nb,1\n")), "warning segment_missing");
}

TEST(Segments, RandomArrivalsAndGapsRaiseNoAlarm) {
  CheckedFeed feed = ByAccount();
  std::mt19937 random(1);
  for (int day = 0; day < 120; ++day) {
    std::string csv = "account,spend\n";
    for (int row = 0; row < 300; ++row) {
      const auto account = random() % (1 + random() % 60);
      csv += fmt::format("a{},{}\n", account, random() % 10 == 0 ? "" : "1");
    }
    EXPECT_EQ(Summary(feed.Feed(csv)), "") << day;
  }
}

TEST(Segments, VolumeIsJudgedApartFromTheWholeFeeds) {
  CheckedFeed feed = ByAccount(Repeat("a,1\nb,1\n", 100));
  EXPECT_EQ(Summary(feed.Feed("account,spend\n" + Repeat("a,1\nb,1\n", 20))), "");
  CheckedFeed other = ByAccount(Repeat("a,1\nb,1\n", 100));
  EXPECT_THAT(other.Feed("account,spend\n" + Repeat("a,1\n", 20) + Repeat("b,1\n", 100)).at(0).message,
              HasSubstr("account a brought 20 records"));
}

TEST(Segments, AColumnThatGoesDarkInOne) {
  CheckedFeed feed = ByAccount("a,1\nb,1\n");
  EXPECT_EQ(Summary(feed.Feed("account,spend\na,0\nb,1\n")), "");
  EXPECT_EQ(Summary(feed.Feed("account,spend\na,\nb,1\n")), "warning went_empty");
  feed.Feed("account,spend\na,\nb,1\n");
  EXPECT_EQ(Summary(feed.Feed("account,spend\na,\nb,1\n")), "breaking went_empty");
}

TEST(Segments, AColumnThatGoesDarkInAllIsExplainedNotRepeated) {
  CheckedFeed feed = ByAccount("a,1\nb,1\n");
  Finding dark{.kind = Kind::kWentEmpty, .severity = Severity::kBreaking, .field = FieldPath::Parse("spend")};
  EXPECT_EQ(Summary(feed.Feed("account,spend\na,\nb,\n", {dark})), "");
  ExplainBySegment(feed.checks(), dark);
  EXPECT_THAT(dark.message, HasSubstr("account a and b; they stopped together"));
}

TEST(Segments, AStreamIsJudgedInWindows) {
  CheckedFeed feed = ByAccount();
  const auto piece = [&](const char* row) {
    return Summary(feed.Feed("account,spend\n" + Repeat(row, 250), {}, true));
  };
  for (int i = 0; i < 40; ++i) EXPECT_EQ(piece(i % 2 == 0 ? "a,1\n" : "b,1\n"), "");
  for (int i = 0; i < 3; ++i) piece("b,1\n");
  EXPECT_EQ(piece("b,1\n"), "warning segment_missing");
}

TEST(Segments, SensitiveNamesAreNeitherShownNorStored) {
  CheckedFeed feed = ByAccount("secret,1\nb,1\n", {.sensitive = {FieldPath::Parse("account")}});
  const std::string shown = ToJson(feed.Feed("account,spend\nb,1\n").at(0)).Dump();
  EXPECT_THAT(shown + feed.checks()[0]->Save().Dump(), ::testing::Not(HasSubstr("secret")));
}

TEST(Segments, AnErasedValueIsForgotten) {
  const CheckedFeed feed = ByAccount("zoe,1\nb,1\n", {.metrics = {{"last", "length(max(account))"}}});
  EraseCheckedValues(feed.checks(), [](std::string_view text) { return text == "zoe"; });
  for (const auto& check : feed.checks()) EXPECT_THAT(check->Save().Dump(), ::testing::Not(HasSubstr("zoe")));
}

TEST(Segments, TooManyIsReported) {
  std::string csv = "account,spend\n";
  for (int i = 0; i < 2001; ++i) csv += fmt::format("a{},1\n", i);
  EXPECT_EQ(Summary(ByAccount().Feed(csv)), "warning check_failed");
}

}  // namespace
}  // namespace weir::detect
