#include <charconv>

#include <cmath>

#include "base/text.h"
#include "detect/cadence.h"
#include "unit/detect/test_feed.h"

namespace weir::detect {
namespace {

TestFeed SteadyStream(unsigned seed, const TestFeed::Edit& edit = nullptr) {
  TestFeed feed({}, seed);
  feed.stream = true;
  feed.reload = false;
  EXPECT_EQ(feed.Days(100, 20, edit), Headlines{});
  return feed;
}

// Sends pieces of `size` until there is a finding or 200 records have gone.
std::vector<Finding> FirstFindings(TestFeed& feed, int size, const TestFeed::Edit& edit) {
  for (int sent = 0; sent < 200; sent += size) {
    Inspection inspection = feed.Send(feed.Orders(size, edit));
    if (!inspection.findings.empty()) return inspection.findings;
  }
  return {};
}

TEST(Stream, HoldsAtTheFirstRecordInMilliseconds) {
  for (const int history : {1, 7, 700}) {
    TestFeed feed;
    feed.stream = true;
    feed.reload = history < 100;
    feed.Days(history, 1);
    const Inspection changed = feed.Send(feed.Orders(2) + feed.Orders(1, ToMilliseconds));
    ASSERT_EQ(HeadlinesOf(changed.findings), Headlines{"breaking unit_changed ts"});
    const Finding& finding = changed.findings[0];
    EXPECT_EQ(std::pair(finding.sequence, finding.line), std::pair(feed.last.sequence, uint64_t{3}));
    EXPECT_EQ(finding.detail.threshold, 1e11);
    // Old and new producers take turns, and it stays one change.
    for (int i = 0; i < 50; ++i)
      ASSERT_EQ(feed.Day(1, i % 5 == 0 ? ToMilliseconds : TestFeed::Edit()), Headlines{});
  }
}

TEST(Stream, StructureIsCheckedRecordByRecord) {
  const std::vector<std::pair<TestFeed::Edit, std::string>> cases = {
      {MoveCategory, "breaking field_renamed category_code -> category.code"},
      {AmountToNumber, "breaking type_changed amount"},
      {[](Json& order) { order.Erase("weight"); }, "breaking shape_changed weight"}};
  for (const auto& [edit, headline] : cases) {
    TestFeed feed = SteadyStream(1);
    const Inspection first = feed.Send(feed.Orders(1, edit));
    EXPECT_EQ(HeadlinesOf(first.findings), Headlines{headline});
    EXPECT_EQ(feed.Days(60, 20, edit), Headlines{});
    feed.baseline.Accept(first.findings);
    EXPECT_EQ(feed.Days(60, 20, edit), Headlines{}) << headline;
    EXPECT_EQ(feed.Send(feed.Orders(1, edit)).ongoing.size(), 0) << headline;
  }
}

TEST(Stream, FindsAShiftInANullRateOrAMixWithin200Records) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const auto shifted = [&](unsigned nulls, unsigned web) {
      return [&random, nulls, web](Json& order) {
        if (random() % 100 < nulls) EmptyWeight(order);
        order.Set("channel", random() % 100 < web ? "web" : random() % 2 == 0 ? "app" : "shop");
      };
    };
    const bool mix = seed % 2 == 0;
    const int size = std::array{1, 10, 100}[seed % 3];
    TestFeed feed = SteadyStream(seed, shifted(2, 60));
    const int64_t start = feed.last.sequence.value + 1;
    const std::vector<Finding> found = FirstFindings(feed, size, mix ? shifted(2, 25) : shifted(20, 60));
    ASSERT_EQ(HeadlinesOf(found),
              Headlines{mix ? "warning values_changed channel" : "warning null_rate_changed weight"})
        << seed;
    EXPECT_NEAR(found[0].sequence.value, start, 1 + 60.0 / size) << seed;
    EXPECT_EQ(feed.Days(50, 20, mix ? shifted(2, 25) : shifted(20, 60)), Headlines{}) << seed;
  }
}

TEST(Stream, AGradualChangeIsDatedToItsStart) {
  const std::vector<std::pair<TestFeed::Edit, std::string>> cases = {
      {EmptyWeight, "breaking went_empty weight"},
      {[](Json& order) { order.Set("weight", 0); }, "breaking went_zero weight"},
      {[](Json& order) { order.Set("amount", ReplaceAll(order["amount"].text(), ".", "")); },
       "breaking unit_changed amount"}};
  for (const auto& [edit, headline] : cases) {
    TestFeed feed = SteadyStream(1);
    const Sequence start{feed.last.sequence.value + 1};
    const std::vector<Finding> found = FirstFindings(feed, 1, edit);
    ASSERT_EQ(HeadlinesOf(found), Headlines{headline});
    EXPECT_EQ(found[0].sequence.value, start.value) << headline;
  }
}

TEST(Stream, AUnitThatSmallPiecesOnlySuggestComesToHoldFromItsStart) {
  TestFeed feed = SteadyStream(1);
  const int64_t start = feed.last.sequence.value + 1;
  std::vector<Finding> found;
  for (int piece = 0; piece < 20 && (found.empty() || found[0].severity != Severity::kBreaking); ++piece) {
    found =
        feed.Send(feed.Orders(3, [](Json& order) { order.Set("weight", order["weight"].AsInt() / 100.0); }))
            .findings;
  }
  ASSERT_EQ(HeadlinesOf(found), Headlines{"breaking unit_changed weight"});
  EXPECT_EQ(found[0].sequence.value, start);
}

TEST(Stream, AFlippedSignHoldsFromItsStartAlsoWhereRefundsAreKnown) {
  for (const unsigned refunds : {0, 2, 8}) {
    std::mt19937 random(refunds);
    const auto with_sign = [&](int sign) {
      return [&, sign](Json& order) {
        order.Set("weight", order["weight"].AsInt() * sign * (random() % 100 < refunds ? -1 : 1));
      };
    };
    TestFeed feed = SteadyStream(1, with_sign(1));
    feed.reload = true;
    const int64_t start = feed.last.sequence.value + 1;
    const std::vector<Finding> found = FirstFindings(feed, 1, with_sign(-1));
    ASSERT_EQ(HeadlinesOf(found), Headlines{"breaking unit_changed weight"});
    EXPECT_NEAR(found[0].sequence.value, start, refunds);
  }
}

TEST(Stream, HeavyTailsCountersAndRefundsComingOneByOneHoldNothing) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    TestFeed feed({}, seed);
    feed.stream = true;
    feed.reload = false;
    int64_t counter = 0;
    const auto ordinary = [&](Json& order) {
      const double draw = (feed.random() % 100000 + 1) / 100000.0;
      order.Set("amount", Json::Number(fmt::format(
                              "{:.2f}", (feed.random() % 50 == 0 ? -3 : 3) / std::pow(draw, 0.7))));
      order.Set("weight", ++counter);
    };
    int waits = 0;
    for (int piece = 0; piece < 5000; ++piece) {
      for (const Finding& finding : feed.Send(feed.Orders(1, ordinary)).findings)
        ASSERT_NE(finding.severity, Severity::kBreaking) << finding.message;
      waits += feed.baseline.Suspected().empty() ? 0 : 1;
    }
    EXPECT_LT(waits, 50) << seed;
  }
}

TEST(Stream, AYoungOneOnlyWarnsOfAnAbsentKey) {
  TestFeed feed;
  feed.stream = true;
  feed.Days(60, 1);
  EXPECT_EQ(feed.Day(1, [](Json& order) { order.Erase("weight"); }),
            Headlines{"warning shape_changed weight"});
}

TEST(Stream, LosingItsTypesToCsvHoldsUntilAccepted) {
  TestFeed feed = SteadyStream(1);
  const auto send = [&](int64_t sequence) {
    const auto reader = record::OpenReader(
        StringSource("id,ts,category_code,amount,weight\no-9000,1736125000,c1,9.50,200\n"), "a.csv");
    return feed.baseline.Inspect({.sequence = {sequence}, .name = "a.csv", .stream = true},
                                 feed.baseline.Measure(*reader));
  };
  const Inspection first = send(1000);
  EXPECT_EQ(HeadlinesOf(first.findings), Headlines{"breaking layout_changed"});
  feed.baseline.Accept(first.findings);
  const Inspection next = send(1001);
  EXPECT_EQ(next.findings.size() + next.ongoing.size(), 0);
}

TEST(Stream, CountersOfSeveralProducersAreNoUnits) {
  TestFeed feed;
  feed.stream = true;
  feed.reload = false;
  std::array<int64_t, 16> counters{};
  for (int piece = 0; piece < 1500; ++piece) {
    // The producer with the small ids comes late, and in a burst.
    const size_t producer = piece >= 1000 && piece < 1080 ? 0 : 1 + feed.random() % 15;
    const auto edit = [&](Json& order) {
      order.Set("id", static_cast<int64_t>(producer) * 100000 + 1000 + ++counters[producer]);
    };
    for (const std::string& line : feed.Day(10, edit))
      ASSERT_THAT(line, ::testing::Not(::testing::StartsWith("breaking")));
  }
}

TEST(Stream, VolumeIsJudgedByTheHourNotByThePiece) {
  TestFeed feed({.every = std::chrono::days(1)});
  feed.stream = true;
  feed.reload = false;
  for (; feed.day < 12; ++feed.day)
    EXPECT_EQ(feed.day % 2 == 0 ? feed.Days(10, 20) : feed.Days(2, 100), Headlines{});
  feed.Day(40);
  ++feed.day;
  EXPECT_EQ(feed.Day(20), Headlines{"warning volume_changed"});
}

TEST(Stream, TimesThatRunAheadOfTheirArrivalHold) {
  TestFeed feed({.every = std::chrono::days(1)});
  feed.stream = true;
  int64_t ahead = 0;
  const auto stamp = [&](Json& order) {
    order.Set("ts", ToMillis(feed.Today()) / 1000 + ahead - static_cast<int64_t>(feed.random() % 60));
  };
  for (; feed.day < 12; ++feed.day) EXPECT_EQ(feed.Day(500, stamp), Headlines{});
  ahead = int64_t{5} * 3600;
  EXPECT_EQ(feed.Day(500, stamp), Headlines{"breaking time_shifted ts"});
}

TEST(Stream, VolumeIsStillJudgedAfterTheClockHasGoneBack) {
  TestFeed feed({.every = std::chrono::days(1)});
  feed.stream = true;
  feed.reload = false;
  for (; feed.day < 12; ++feed.day) feed.Days(2, 100);
  feed.day += 100;
  feed.Days(2, 100);
  feed.day -= 100;
  for (; feed.day < 15; ++feed.day) EXPECT_EQ(feed.Days(2, 100), Headlines{});
  feed.Day(40);
  ++feed.day;
  EXPECT_EQ(feed.Day(20), Headlines{"warning volume_changed"});
}

TEST(Stream, ASilenceIsNoticedAfterTheClockHasGoneBack) {
  Cadence cadence;
  Time now = FromMillis(TestFeed::kMonday * 1000);
  cadence.Note(now + std::chrono::days(100), now + std::chrono::days(100), {});
  for (int i = 0; i < 10; ++i, now += std::chrono::minutes(1)) cadence.Note(now, now, {});
  EXPECT_FALSE(cadence.Check(now, {}, {}));
  EXPECT_TRUE(cadence.Check(now + std::chrono::hours(1), {}, {}));
}

// Hands out steady records without text to parse, so that ten million take seconds.
class SteadyReader final : public record::Reader {
 public:
  SteadyReader() {
    for (const char* key : {"id", "ts", "amount", "country", "coupon"})
      cells_.push_back({.field = fields_.Child(0, key)});
  }

  void StartPiece(int records) { left_ = records, line_ = 0; }

  bool Next(record::Record& record) override {
    // Spaces, since a cell's text is followed by padding.
    static constexpr std::string_view kWords = "USUSUSUSDEDEFRBRSAVE                ";
    if (left_-- <= 0) return false;
    const uint64_t luck = random_();
    const std::array<uint64_t, 3> numbers = {++count_, TestFeed::kMonday + count_ / 10,
                                             1 + (luck & 0xFF) * (luck >> 8 & 0xFF)};
    for (size_t i = 0; i < numbers.size(); ++i) {
      char* const text = &digits_[i * 20];
      cells_[i].type = Json::Type::kNumber;
      cells_[i].text = {text, std::to_chars(text, text + 20, numbers[i]).ptr};
    }
    const bool coupon = (luck >> 24) % 50 != 0;
    cells_[3] = {.field = cells_[3].field,
                 .type = Json::Type::kString,
                 .text = kWords.substr(2 * (luck >> 16 & 7), 2)};
    cells_[4] = {.field = cells_[4].field,
                 .type = coupon ? Json::Type::kString : Json::Type::kNull,
                 .text = kWords.substr(16, coupon ? 4 : 0)};
    record = {.index = line_, .line = line_ + 1, .raw = {digits_.data(), digits_.size()}, .cells = cells_};
    ++line_;
    return true;
  }

  Json Current() const override { return {}; }
  const record::Layout& layout() const override { return layout_; }
  record::FieldTable& fields() override { return fields_; }

 private:
  record::Layout layout_;
  record::FieldTable fields_;
  std::vector<record::Cell> cells_;
  std::array<char, 60> digits_{};
  std::mt19937_64 random_{1};
  uint64_t count_ = 0;
  uint64_t line_ = 0;
  int left_ = 0;
};

TEST(Stream, TenMillionSteadyRecordsHoldNothingAndWarnAtMostOnce) {
  Baseline baseline({});
  SteadyReader reader;
  std::vector<Finding> loud;
  size_t early_size = 0;
  int pieces_that_wait = 0;
  for (int64_t piece = 1; piece <= 100000; ++piece) {
    reader.StartPiece(100);
    const BatchRef batch{
        .sequence = {piece}, .name = "request", .arrived = FromMillis(piece * 10000), .stream = true};
    for (Finding& finding : baseline.Inspect(batch, baseline.Measure(reader)).findings) {
      ASSERT_NE(finding.severity, Severity::kBreaking) << finding.message;
      if (finding.severity == Severity::kWarning) loud.push_back(std::move(finding));
    }
    pieces_that_wait += baseline.Suspected().empty() ? 0 : 1;
    if (piece == 20000) early_size = StoredBytes(baseline).size();
  }
  RecordProperty("pieces_that_wait", pieces_that_wait);
  EXPECT_LT(pieces_that_wait, 100);
  EXPECT_LE(loud.size(), 1) << loud[1].message;
  EXPECT_LT(StoredBytes(baseline).size(), early_size * 3 / 2);
}

}  // namespace
}  // namespace weir::detect
