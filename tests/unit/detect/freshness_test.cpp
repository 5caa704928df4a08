#include "unit/detect/test_feed.h"

namespace weir::detect {
namespace {

// The findings of each day from now on, as "day: headline", for a column that has values on the days that
// `filled` picks.
Headlines FollowColumn(TestFeed& feed, int days, int rows, const std::function<bool(int64_t day)>& filled) {
  Headlines story;
  for (int i = 0; i < days; ++i) {
    const int64_t day = feed.day;
    for (const std::string& line : feed.Day(rows, filled(day) ? TestFeed::Edit() : EmptyWeight))
      story.push_back(fmt::format("{}: {}", day, line));
  }
  return story;
}

void LearnColumn(TestFeed& feed, int days, int rows, const std::function<bool(int64_t day)>& filled) {
  for (int i = 0; i < days; ++i)
    feed.Send(feed.Orders(rows, filled(feed.day) ? TestFeed::Edit() : EmptyWeight), true);
  feed.baseline.FinishLearning();
}

TEST(Freshness, ADailyColumnOfTwoRowsGoesDarkAtOnce) {
  TestFeed feed;
  EXPECT_EQ(FollowColumn(feed, 38, 2, [](int64_t day) { return day < 31; }),
            Headlines{"31: breaking went_empty weight"});
}

TEST(Freshness, TinyBatchesAddUpToAHoldWithinThreeDays) {
  for (const int history : {2, 3, 5}) {
    TestFeed feed;
    const Headlines story = FollowColumn(feed, history + 3, 2, [&](int64_t day) { return day < history; });
    EXPECT_THAT(story, ::testing::Contains(fmt::format("{}: breaking stale weight", history + 2)));
  }
}

TEST(Freshness, ZerosThatLastComeToHold) {
  TestFeed feed;
  feed.Days(31, 2);
  EXPECT_EQ(feed.Days(30, 2, [](Json& order) { order.Set("weight", 0); }),
            (Headlines{"warning went_zero weight", "breaking went_zero weight"}));
}

TEST(Freshness, ATrueZeroIsNotMissing) {
  TestFeed feed;
  feed.Days(31, 2);
  for (const std::string& line : feed.Days(3, 2, [](Json& order) { order.Set("weight", 0); }))
    EXPECT_EQ(line, "warning went_zero weight");
}

TEST(Freshness, AWeeklyColumnIsStaleOnlyAfterItsDay) {
  for (const int rows : {2, 40}) {
    TestFeed feed;
    const auto mondays = [](int64_t day) { return day % 7 == 0 && day < 49; };
    LearnColumn(feed, 28, rows, mondays);
    EXPECT_EQ(FollowColumn(feed, 32, rows, mondays),
              (Headlines{"50: warning stale weight", "56: breaking stale weight"}))
        << rows;
  }
}

TEST(Freshness, AWeekdayColumnMayRestAtTheWeekend) {
  for (const int rows : {2, 40}) {
    TestFeed feed;
    const auto weekdays = [](int64_t day) { return day % 7 < 5 && day < 43; };
    LearnColumn(feed, 28, rows, weekdays);
    EXPECT_EQ(FollowColumn(feed, 22, rows, weekdays), Headlines{"44: breaking stale weight"}) << rows;
  }
}

TEST(Freshness, AColumnThatAlwaysFillsInLateIsNotStale) {
  TestFeed feed;
  int row = 0;
  // Each file has the last seven days, and the newest two have no value yet.
  EXPECT_EQ(feed.Days(40, 7, [&](Json& order) { row++ % 7 >= 5 ? EmptyWeight(order) : void(); }),
            Headlines{});
}

TEST(Freshness, AFeedThatStopsIsReportedOnceAndSoIsItsReturn) {
  TestFeed feed;
  feed.Days(10, 20);
  EXPECT_EQ(HeadlinesOf(feed.baseline.CheckClock(feed.Today() + std::chrono::hours(12))), Headlines{});
  feed.day += 2;
  EXPECT_EQ(HeadlinesOf(feed.baseline.CheckClock(feed.Today())), Headlines{"warning stale"});
  EXPECT_EQ(HeadlinesOf(feed.baseline.CheckClock(feed.Today())), Headlines{});
  EXPECT_EQ(feed.Day(20), Headlines{"info stale"});
}

TEST(Freshness, AWeekdayFeedIsNotLateOnSunday) {
  TestFeed feed;
  for (int week = 0; week < 3; ++week, feed.day += 2) feed.Days(5, 20);
  EXPECT_EQ(HeadlinesOf(feed.baseline.CheckClock(feed.Today() + std::chrono::hours(9))), Headlines{});
  EXPECT_EQ(HeadlinesOf(feed.baseline.CheckClock(feed.Today() + std::chrono::hours(33))),
            Headlines{"warning stale"});
}

TEST(Freshness, ADeclaredCadenceNeedsNoHistory) {
  TestFeed feed({.every = std::chrono::days(1)});
  feed.Day(20);
  EXPECT_EQ(HeadlinesOf(feed.baseline.CheckClock(feed.Today() + std::chrono::days(2))),
            Headlines{"warning stale"});
}

}  // namespace
}  // namespace weir::detect
