#include <cmath>

#include "base/error.h"
#include "detect/memory.h"
#include "detect/parse_options.h"
#include "unit/detect/test_feed.h"

namespace weir::detect {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* kMoved = "breaking field_renamed category_code -> category.code";

TEST(Baseline, FindsAMoveAfterAnyHistoryInAnyBatch) {
  for (const int history : {3, 10, 50}) {
    for (const int size : {1, 2, 3}) {
      for (const bool some : {false, true}) {
        TestFeed feed;
        feed.Day(history);
        const std::string unseen = feed.Orders(size, [](Json& order) {
          order.Set("category_code", "garden.tools");
          MoveCategory(order);
        });
        EXPECT_THAT(HeadlinesOf(feed.Send(feed.Orders(some ? 2 : 0) + unseen).findings), ElementsAre(kMoved))
            << history << " " << size;
      }
    }
  }
}

TEST(Baseline, ACounterIsKnownUnderANewName) {
  TestFeed feed;
  int counter = 100;
  feed.Day(20, [&](Json& order) { order.Set("serial", counter++); });
  counter = 200;
  EXPECT_THAT(feed.Day(20, [&](Json& order) { order.Set("number", counter++); }),
              ElementsAre("breaking field_renamed serial -> number"));
}

TEST(Baseline, AbsenceWarnsAndThenHoldsAsTheEvidenceGrows) {
  for (const auto& [history, expected] : std::vector<std::pair<int, Headlines>>{
           {5, {}}, {20, {"warning shape_changed weight"}}, {50, {"breaking shape_changed weight"}}}) {
    TestFeed feed;
    feed.Day(history);
    EXPECT_EQ(
        HeadlinesOf(
            feed.Send(feed.Orders(2) + feed.Orders(1, [](Json& order) { order.Erase("weight"); })).findings),
        expected);
  }
}

TEST(Baseline, ABackfillOfSeveralDaysIsNoChange) {
  TestFeed feed;
  feed.Days(12, 50);
  feed.baseline.Dismiss(feed.Send("{oops\n").findings);
  EXPECT_THAT(feed.Again(feed.last, feed.Orders(150), {.whole_batch = true}), IsEmpty());
  EXPECT_THAT(feed.Day(50), IsEmpty());
  EXPECT_THAT(feed.Day(15), ElementsAre("warning volume_changed"));
}

TEST(Baseline, TinyOrdinaryBatchesRaiseNoAlarm) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    TestFeed feed({}, seed);
    feed.reload = false;
    for (int i = 0; i < 40; ++i)
      ASSERT_THAT(feed.Day(1 + static_cast<int>(feed.random() % 4)), IsEmpty()) << seed << " " << i;
  }
}

TEST(Baseline, AWeekOfBadDataDoesNotBecomeNormalAndOtherFieldsAreStillJudged) {
  TestFeed feed;
  feed.Days(10, 50);
  EXPECT_THAT(feed.Days(30, 50, ToMilliseconds), ElementsAre("breaking unit_changed ts"));
  const Inspection both =
      feed.Send(feed.Orders(50, [](Json& order) { ToMilliseconds(order), EmptyWeight(order); }));
  EXPECT_THAT(HeadlinesOf(both.findings), ElementsAre("breaking went_empty weight"));
  EXPECT_THAT(HeadlinesOf(both.ongoing), ElementsAre("breaking unit_changed ts"));
  EXPECT_THAT(feed.Day(50), ElementsAre("info unit_changed ts", "info went_empty weight"));
  EXPECT_THAT(feed.Day(50, ToMilliseconds), ElementsAre("breaking unit_changed ts"));
}

TEST(Baseline, AUnitThatLastsHoldsHoweverSmallTheBatches) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    TestFeed feed({}, seed);
    feed.Days(5, 3);
    const auto to_grams = [](Json& order) { order.Set("weight", order["weight"].AsInt() * 1000); };
    EXPECT_THAT(feed.Days(3, 3, to_grams), ::testing::Contains("breaking unit_changed weight")) << seed;
  }
}

TEST(Baseline, AcceptMakesTheNewNormalAndTheOldAChange) {
  const std::vector<std::pair<TestFeed::Edit, std::string>> cases = {
      {ToMilliseconds, "breaking unit_changed ts"},
      {AmountToNumber, "breaking type_changed amount"},
      {MoveCategory, "breaking field_renamed category.code -> category_code"}};
  for (const auto& [edit, way_back] : cases) {
    TestFeed feed;
    feed.Days(10, 50);
    const Inspection changed = feed.Send(feed.Orders(50, edit));
    feed.Days(2, 50, edit);
    feed.baseline.Accept(changed.findings);
    const Inspection next = feed.Send(feed.Orders(50, edit));
    EXPECT_THAT(next.findings, IsEmpty());
    EXPECT_THAT(next.ongoing, IsEmpty());
    EXPECT_THAT(feed.Day(50), ElementsAre(way_back));
  }
}

TEST(Baseline, AcceptedStraysAndEmptinessRaiseNothingFurther) {
  const std::vector<TestFeed::Edit> edits = {
      EmptyWeight, [](Json& order) { order.Erase("weight"); },
      [](Json& order) { order["ts"].AsInt() % 10 == 0 && order.Erase("weight"); },
      [](Json& order) { order["ts"].AsInt() % 2 == 0 ? MoveCategory(order) : void(); }};
  for (const TestFeed::Edit& edit : edits) {
    TestFeed feed;
    feed.Days(10, 50);
    const Inspection changed = feed.Send(feed.Orders(50, edit));
    ASSERT_EQ(changed.findings.size(), 1);
    feed.baseline.Accept(changed.findings);
    EXPECT_THAT(feed.Days(20, 50, edit), IsEmpty()) << changed.findings[0].message;
  }
}

TEST(Baseline, ASecondChangeBehindAnOpenOneIsReported) {
  TestFeed feed;
  feed.Days(10, 50);
  EXPECT_THAT(feed.Days(3, 50, AmountToNumber), ElementsAre("breaking type_changed amount"));
  const auto to_cents = [](Json& order) {
    order.Set("amount", std::llround(std::stod(order["amount"].text()) * 100));
  };
  EXPECT_THAT(feed.Days(3, 50, to_cents), ElementsAre("breaking unit_changed amount"));

  EXPECT_THAT(feed.Day(50, [&](Json& order) { to_cents(order), MoveCategory(order); }), ElementsAre(kMoved));
  EXPECT_THAT(
      feed.Day(50, [&](Json& order) { to_cents(order), order.Set("category_code", 7), MoveCategory(order); }),
      ElementsAre("breaking type_changed category_code -> category.code"));
}

TEST(Baseline, ReinspectPassesOnlyARightRepair) {
  for (const int divisor : {1, 1000, 1000000}) {
    TestFeed feed;
    feed.Days(10, 50);
    feed.baseline.Dismiss(feed.Send(feed.Orders(50, ToMilliseconds)).findings);
    const std::string repaired = feed.Orders(50, [&](Json& order) {
      order.Set("ts", order["ts"].AsInt() * 1000 / divisor);
      EmptyWeight(order);
    });
    const Headlines expected = divisor == 1000 ? Headlines() : Headlines{"breaking unit_changed ts"};
    EXPECT_EQ(feed.Again(feed.last, repaired, {.fields = {FieldPath::Parse("ts")}}), expected);
  }
}

TEST(Baseline, ADismissedRenameWasNeverLearned) {
  TestFeed feed;
  feed.Day(20);
  const std::string moved = feed.Orders(3, MoveCategory);
  feed.baseline.Dismiss(feed.Send(moved).findings);
  EXPECT_THAT(feed.baseline.Describe().Dump(), Not(HasSubstr("category.code")));
  EXPECT_THAT(feed.Again(feed.last, moved, {.fields = {FieldPath::Parse("category_code")}}),
              ElementsAre(kMoved));
}

TEST(Baseline, ABatchThatIsBrokenAsAWholeTeachesNothingUntilItIsResent) {
  TestFeed feed;
  feed.Days(10, 50);
  const std::string good = feed.Orders(50, [](Json& order) { order.Set("gift", true); });
  const Inspection broken = feed.Send(good + "{oops\n");
  EXPECT_THAT(HeadlinesOf(broken.findings), ElementsAre("breaking unreadable", "info field_added gift"));
  EXPECT_EQ(broken.findings[0].line, 51);
  EXPECT_THAT(feed.baseline.Describe().Dump(), Not(HasSubstr("gift")));

  feed.baseline.Dismiss(broken.findings);
  EXPECT_THAT(feed.Again(feed.last, good, {.whole_batch = true}), ElementsAre("info field_added gift"));
  EXPECT_THAT(feed.Again(feed.last, good, {.whole_batch = true}), IsEmpty());
  EXPECT_THAT(feed.baseline.Describe().Dump(), HasSubstr("gift"));
}

TEST(Baseline, TheSameRowsAreCopiesOnlyUnderAnotherName) {
  TestFeed feed;
  const std::string text = feed.Orders(50);
  feed.Send(text, true);
  feed.baseline.FinishLearning();
  feed.day = 0;
  EXPECT_THAT(feed.Send(text).findings, IsEmpty());
  EXPECT_THAT(HeadlinesOf(feed.Send(text).findings), ElementsAre("warning duplicates"));
}

TEST(Baseline, FinishLearningAdoptsABreakOnlyIfItHasLasted) {
  for (const size_t broken : {2, 4, 7}) {
    TestFeed feed;
    for (size_t i = 10; i > 0; --i)
      feed.Send(feed.Orders(50, i > broken ? TestFeed::Edit() : ToMilliseconds), true);
    const Headlines expected = broken < 7 ? Headlines{"breaking unit_changed ts"} : Headlines{};
    EXPECT_EQ(HeadlinesOf(feed.baseline.FinishLearning()), expected);
    const Inspection next = feed.Send(feed.Orders(50, ToMilliseconds));
    EXPECT_EQ(HeadlinesOf(next.findings), expected);
    EXPECT_THAT(next.ongoing, IsEmpty());
  }
}

TEST(Baseline, ForgottenFieldsAreNotMissed) {
  TestFeed feed;
  feed.Days(3, 50, [](Json& order) { order.Set("currency", "USD"); });
  EXPECT_TRUE(feed.baseline.memory().fields.contains(FieldPath::Parse("currency")));
  feed.baseline.Forget({FieldPath::Parse("currency")});
  EXPECT_THAT(feed.Day(50), IsEmpty());
}

TEST(Baseline, StraysWithinTheToleranceAreSetAside) {
  TestFeed feed({.tolerate = 0.01});
  feed.Days(2, 300);
  const Inspection few = feed.Send(feed.Orders(297) + feed.Orders(1, AmountToNumber) +
                                   feed.Orders(1, ToMilliseconds) + "{oops\n");
  EXPECT_THAT(HeadlinesOf(few.findings), ElementsAre("info unreadable", "info shape_changed"));
  ASSERT_EQ(few.strays.size(), 2);
  EXPECT_EQ(std::pair(few.strays[0].index, few.strays[0].reason),
            std::pair(uint64_t{297}, std::string("amount has the type number, not string")));

  const Inspection many = feed.Send(feed.Orders(296) + feed.Orders(4, AmountToNumber));
  EXPECT_THAT(HeadlinesOf(many.findings), ElementsAre("breaking type_changed amount"));
  EXPECT_THAT(many.strays, IsEmpty());
}

TEST(Baseline, SeverityCanBeOverridden) {
  TestFeed feed(ParseOptions(
      Setting::Parse("severity: [{kind: volume_changed, severity: breaking}, {field: ts, severity: warning}]",
                     "weir.yaml")));
  feed.Days(10, 100);
  EXPECT_THAT(feed.Day(30, ToMilliseconds),
              ElementsAre("warning unit_changed ts", "breaking volume_changed"));
}

TEST(Baseline, SensitiveAndErasedValuesAreNotKept) {
  TestFeed feed({.sensitive = {FieldPath::Parse("secret")}});
  const auto tell = [](const char* secret) {
    return [secret](Json& order) {
      order.Set("secret", order["ts"].AsInt() % 2 == 0 ? secret : "swordfish"),
          order.Set("name", "Ada Byron");
    };
  };
  feed.Days(10, 50, tell("hunter"));
  const Inspection changed = feed.Send(feed.Orders(50, tell("letmein")));
  ASSERT_EQ(changed.findings.size(), 1);
  const std::string kept =
      ToJson(changed.findings[0]).Dump() + StoredBytes(feed.baseline) + feed.baseline.Describe().Dump();
  for (const char* value : {"hunter", "letmein", "swordfish"})
    EXPECT_EQ(kept.find(value), std::string::npos) << value;

  EXPECT_NE(StoredBytes(feed.baseline).find("Ada Byron"), std::string::npos);
  feed.baseline.EraseValues(
      [](std::string_view text) { return text.find("Ada Byron") != std::string::npos; });
  EXPECT_EQ(StoredBytes(feed.baseline).find("Ada Byron"), std::string::npos);
}

TEST(Baseline, ANamedFieldThatNeverArrivesIsAFinding) {
  TestFeed feed({.used = {FieldPath::Parse("amuont"), FieldPath::Parse("ts")}});
  const Inspection first = feed.Send(feed.Orders(5));
  ASSERT_THAT(HeadlinesOf(first.findings), ElementsAre("warning field_removed amuont"));
  EXPECT_THAT(first.findings[0].message, HasSubstr("nearest field is amount"));
  EXPECT_THAT(feed.Days(20, 5), IsEmpty());
}

}  // namespace
}  // namespace weir::detect
