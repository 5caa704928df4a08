#include <random>

#include "checked_feed.h"
#include "detect/checks/rule_proposer.h"

namespace weir::detect {
namespace {

using ::testing::HasSubstr;

TEST(Rules, ARecordRuleCountsBrokenAndUncheckedRecords) {
  CheckedFeed feed({.rules = {{"seen", "spend = 0 or impressions > 0"}}});
  EXPECT_EQ(Summary(feed.Feed("spend,impressions\n0,0\n5,9\n")), "");
  const auto findings = feed.Feed("spend,impressions\n5,9\n5,0\n5,\n");
  ASSERT_EQ(Summary(findings), "breaking rule_violated");
  EXPECT_EQ(findings[0].line, 3);
  EXPECT_EQ(findings[0].Fields().size(), 2);
  EXPECT_THAT(findings[0].message, HasSubstr("false for 1 record of 2; 1 other could not be checked"));
}

TEST(Rules, ABatchRule) {
  CheckedFeed feed({.rules = {{"adds_up", "sum(share) = 1"}}});
  EXPECT_EQ(Summary(feed.Feed("id,share\n1,0.1\n2,0.2\n3,0.7\n")), "");
  EXPECT_EQ(feed.Feed("id,share\n1,0.1\n2,0.2\n").at(0).observed, "false, with aggregates of 0.3");
}

TEST(Rules, ABatchRuleWaitsForAStreamsWindow) {
  CheckedFeed feed({.rules = {{"mostly_ok", "avg(ok) > 0.9"}}});
  EXPECT_EQ(Summary(feed.Feed("id,ok\n1,0\n", {}, true)), "");
  EXPECT_EQ(Summary(feed.Feed("id,ok\n" + Repeat("1,1\n", 999), {}, true)), "");
  EXPECT_EQ(Summary(feed.Feed("id,ok\n" + Repeat("1,0\n", 1000), {}, true)), "breaking rule_violated");
}

TEST(Rules, OneThatCannotRunIsNoPass) {
  EXPECT_THAT(CheckedFeed({.rules = {{"r", "amuont > 0"}}}).Feed("id,amount\n1,1\n").at(0).message,
              HasSubstr("check the names of its fields"));
  EXPECT_EQ(Summary(CheckedFeed({.rules = {{"r", "json_extract(a, '$.x') > 0"}}}).Feed("id,a\n1,oops\n")),
            "warning check_failed");
}

TEST(Rules, AWeeklyColumnsDaysOffAlertOnlyOnce) {
  CheckedFeed feed({.rules = {{"r", "a > 0"}}});
  feed.Feed("id,a\n1,1\n");
  EXPECT_EQ(Summary(feed.Feed("id,a\n1,\n")), "warning check_failed");
  feed.Feed("id,a\n1,1\n");
  EXPECT_EQ(Summary(feed.Feed("id,a\n1,\n")), "info check_failed");
}

TEST(Rules, ToleratedRecordsAreSetAside) {
  CheckedFeed feed({.rules = {{"r", "a > 0"}}, .tolerate = 0.02});
  EXPECT_EQ(Summary(feed.Feed("id,a\n" + Repeat("1,1\n", 99) + "1,0\n")), "info rule_violated");
  EXPECT_EQ(RuleStrays(feed.checks()).at(0).index, 99);
  EXPECT_EQ(Summary(feed.Feed("id,a\n" + Repeat("1,1\n1,0\n", 50))), "breaking rule_violated");
  EXPECT_TRUE(RuleStrays(feed.checks()).empty());
}

TEST(Rules, AcceptedExceptionsStayQuietUntilTheyGrow) {
  CheckedFeed feed({.rules = {{"r", "a > 0"}}});
  const std::string few = "id,a\n1,0\n" + Repeat("1,1\n", 99);
  feed.Accept(feed.Feed(few));
  EXPECT_EQ(Summary(feed.Feed(few)), "");
  EXPECT_EQ(Summary(feed.Feed(few + Repeat("1,0\n", 9))), "breaking rule_violated");
}

TEST(Rules, BadSqlNamesItsLine) {
  const Setting file = Setting::Parse("good: a > 0\nbad: a >\n", "weir.yaml");
  EXPECT_EQ(ParseRule(file["good"]).name, "good");
  EXPECT_THAT([&] { ParseRule(file["bad"]); }, ::testing::ThrowsMessage<Error>(HasSubstr("weir.yaml:2")));
  EXPECT_THAT([&] { CheckMetricSql(file["good"]); }, ::testing::ThrowsMessage<Error>(HasSubstr("sum(a)")));
}

std::vector<std::string> Proposals(const std::string& csv) {
  RuleProposer proposer;
  proposer.Read(*record::OpenReader(StringSource(csv), "b.csv"));
  std::vector<std::string> rules;
  for (const ProposedRule& proposed : proposer.Finish()) {
    rules.push_back(proposed.rule.sql);
    EXPECT_EQ(Summary(CheckedFeed({.rules = {proposed.rule}}).Feed(csv)), "") << proposed.rule.sql;
  }
  return rules;
}

TEST(RuleProposer, ProposesWhatHistoryObeysAndNothingElse) {
  std::mt19937 random(1);
  std::string csv = "net,tax,total,spend,views,age,year\n";
  for (int i = 0; i < 800; ++i) {
    const auto net = static_cast<double>(random() % 100000);
    const auto tax = static_cast<double>(random() % 9000);
    const auto views = i % 10 == 0 ? 0 : 1000 + random() % 1000;
    csv += fmt::format("{:.2f},{:.2f},{:.2f},{},{},{},2020\n", net / 100, tax / 100, (net + tax) / 100,
                       views == 0 || i % 7 == 0 ? 0 : 1 + random() % 5000, views, 1 + random() % 90);
  }
  EXPECT_THAT(Proposals(csv), ::testing::ElementsAre("total = net + tax", "spend = 0 or views > 0"));
  EXPECT_THAT(Proposals(csv + "1,1,3,5,0,1,2020\n"), ::testing::IsEmpty());
  EXPECT_THAT(Proposals("a,b,c\n1,2,3\n2,2,4\n"), ::testing::IsEmpty());
}

}  // namespace
}  // namespace weir::detect
