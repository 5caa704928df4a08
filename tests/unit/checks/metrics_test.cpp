#include "checked_feed.h"

namespace weir::detect {
namespace {

class Metrics : public ::testing::Test {
 protected:
  static std::string Day(const std::string& search, const std::string& social = "722") {
    return "search,social,leads,revenue\n" + Repeat(search + "," + social + ",10,5000\n", 2);
  }

  static Finding On(const char* field, Kind kind, const char* detail = "{}") {
    return {.kind = kind,
            .severity = Severity::kBreaking,
            .field = FieldPath::Parse(field),
            .detail = DetailFromJson(Json::Parse(detail))};
  }

  void FeedDays(int days, const std::string& csv) {
    for (int day = 0; day < days; ++day) feed_.Feed(csv);
  }

  // The percentages after three days of a change.
  std::string After(const std::string& csv, std::vector<Finding> findings) {
    const Sequence from{feed_.last().value + 1};
    for (Finding& finding : findings) finding.sequence = from;
    for (int day = 0; day < 3; ++day) feed_.Feed(csv, findings);
    last_ = findings;
    Json percents;
    const Json metrics = Distortion(feed_.checks(), findings, from, feed_.last());
    for (const Json& metric : metrics.items()) percents.Push(metric["distortion_percent"]);
    return percents.Dump();
  }

  CheckedFeed feed_{{.metrics = {{"spend", "sum(coalesce(search, 0) + coalesce(social, 0))"},
                                 {"cost_per_lead", "(sum(search) + sum(social)) / sum(leads)"},
                                 {"return", "sum(revenue) / sum(coalesce(search, 0) + coalesce(social, 0))"},
                                 {"search", "sum(search)"},
                                 {"leads", "sum(leads)"}}}};
  std::vector<Finding> last_;
};

TEST_F(Metrics, ADarkColumnIsEstimatedFromItsShareOverTheLast31Days) {
  FeedDays(200, Day("5"));
  FeedDays(31, Day("278"));
  EXPECT_EQ(After(Day("", "1500"), {On("search", Kind::kWentEmpty)}), "[-27.8,-27.8,38.5,-100,0]");
}

TEST_F(Metrics, DaysBeforeAStaleColumnWasNoticedAreNotItsHistory) {
  FeedDays(31, Day("278"));
  FeedDays(2, Day(""));
  EXPECT_EQ(After(Day(""), {On("search", Kind::kStale)}), "[-27.8,-27.8,38.5,-100,0]");
}

TEST_F(Metrics, AUnitChangeIsUndoneWithoutHistory) {
  EXPECT_EQ(After(Day("27800"), {On("search", Kind::kUnitChanged, R"({"factor":100})")}),
            "[2752.2,2752.2,-96.49,9900,0]");
}

TEST_F(Metrics, DoubledRowsMoveSumsAndNotRatios) {
  FeedDays(10, Day("278"));
  EXPECT_EQ(After(Day("278") + Repeat("278,722,10,5000\n", 2), {{.kind = Kind::kDuplicates}}),
            "[100,0,0,100,100]");
}

TEST_F(Metrics, WithoutHistoryThereIsNoEstimate) {
  EXPECT_EQ(After(Day(""), {On("search", Kind::kWentEmpty)}), "[null,null,null,null,0]");
}

TEST_F(Metrics, AcceptingAColumnAsGoneMarksABreak) {
  FeedDays(10, Day("278"));
  After(Day(""), {On("search", Kind::kWentEmpty)});
  feed_.Accept(last_);
  FeedDays(1, Day(""));
  EXPECT_EQ(MetricBreaks(feed_.checks()).items().size(), 4);
  // Later estimates rest on the days since the break.
  EXPECT_EQ(After(Day("", "361"), {On("social", Kind::kDistributionChanged)}), "[-50,-50,100,0,0]");
}

TEST_F(Metrics, HistoryIsBounded) {
  FeedDays(130, Day("278"));
  const size_t size = feed_.checks()[0]->Save()["spans"].items().size();
  FeedDays(20, Day("278"));
  EXPECT_EQ(feed_.checks()[0]->Save()["spans"].items().size(), size);
}

}  // namespace
}  // namespace weir::detect
