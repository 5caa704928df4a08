#include <future>

#include "detect/measurer.h"
#include "detect/parse_options.h"
#include "unit/detect/test_feed.h"

namespace weir::detect {
namespace {

Options OptionsWithEveryCheck() {
  Options options = ParseOptions(Setting::Parse(
      "{tolerate: 5%, segment_by: [category_code], rules: {light: weight < 5000, earns: 'sum(amount) > 0'}}",
      "weir.yaml"));
  options.metrics = {{"mean_weight", "avg(weight)"}};
  return options;
}

// Batches in which strays and broken rules come now and then. With `eventful`, so do a map, a new field, a
// lost segment and a new unit.
std::vector<std::string> SeededBatches(unsigned seed, int count, int most_records, bool eventful) {
  TestFeed feed({}, seed);
  const auto when = [&] { return eventful ? static_cast<int>(feed.random() % count) : count; };
  const std::array<int, 4> from = {when(), when(), when(), when()};
  std::vector<std::string> batches;
  for (int i = 0; i < count; ++i, ++feed.day) {
    batches.push_back(feed.Orders(1 + static_cast<int>(feed.random() % most_records), [&](Json& order) {
      // Keys that are ids make a map, and only a baseline that has seen those takes the others for one.
      const std::string key = i == from[0] ? std::to_string(100000 + feed.random() % 900) : "k";
      order.Set("labels", Json::Object({{key, 1}}));
      if (i >= from[1]) order.Set("note", "new");
      if (i >= from[2] && order["category_code"].text() == "c3") order.Set("category_code", "c4");
      const unsigned luck = i < 5 ? 100 : feed.random() % 300;
      if (luck == 0 || i >= from[3]) ToMilliseconds(order);
      if (luck == 1) order.Set("weight", "heavy");
      if (luck == 2) order.Set("weight", 6000);
    }));
    if (eventful && feed.random() % 10 == 0) batches.back() += "{oops\n";
  }
  return batches;
}

BatchRef RefOfNumber(size_t number, bool stream) {
  const Time time =
      FromMillis((TestFeed::kMonday + static_cast<int64_t>(number) * (stream ? 60 : 86400)) * 1000);
  return {.sequence = {static_cast<int64_t>(number) + 1},
          .name = fmt::format("{}.jsonl", number),
          .date = stream ? std::nullopt : std::optional(time),
          .arrived = time,
          .stream = stream};
}

std::unique_ptr<record::Reader> ReaderOfLines(const std::string& text) {
  return record::OpenReader(StringSource(text), "batch.jsonl");
}

std::string Spelt(const Inspection& inspection) {
  std::string text = fmt::format("{} {}\n", inspection.records, inspection.unreadable);
  for (const Finding& finding : inspection.findings) text += ToJson(finding).Dump() + "\n";
  for (const Finding& finding : inspection.ongoing) text += "still " + ToJson(finding).Dump() + "\n";
  for (const Stray& stray : inspection.strays)
    text += fmt::format("{} {} {}\n", stray.index, stray.line, stray.reason);
  return text;
}

struct AheadRun {
  std::vector<size_t> measured_again;
  size_t strays = 0;
  size_t maps = 0;
};

// Judges the batches one by one, and beside that in groups that are measured on threads before any is judged.
AheadRun CompareWithOneByOne(const std::vector<std::string>& batches, size_t group, bool stream) {
  const Options options = OptionsWithEveryCheck();
  Baseline in_order(options);
  Baseline baseline(options);
  Measurer measurer(options);
  AheadRun run;
  for (size_t first = 0; first < batches.size(); first += group) {
    const std::shared_ptr<const Assumptions> assumed = baseline.assumptions();
    std::vector<std::future<Measurement>> ahead;
    for (size_t i = first; i < std::min(first + group, batches.size()); ++i)
      ahead.push_back(std::async(std::launch::async,
                                 [&, i] { return measurer.Measure(*ReaderOfLines(batches[i]), assumed); }));
    for (size_t i = first; i < first + ahead.size(); ++i) {
      Measurement measurement = ahead[i - first].get();
      if (!baseline.IsCurrent(measurement)) {
        run.measured_again.push_back(i);
        measurement = baseline.Measure(*ReaderOfLines(batches[i]));
      }
      const BatchRef batch = RefOfNumber(i, stream);
      const Inspection expected = in_order.Inspect(batch, in_order.Measure(*ReaderOfLines(batches[i])));
      EXPECT_EQ(Spelt(baseline.Inspect(batch, std::move(measurement))), Spelt(expected)) << "batch " << i;
      run.strays += expected.strays.size();
    }
    EXPECT_TRUE(StoredBytes(baseline) == StoredBytes(in_order)) << "the group from batch " << first;
  }
  run.maps = baseline.assumptions()->maps.size();
  return run;
}

TEST(ReadAhead, GivesTheFindingsAndBaselineOfReadingInOrder) {
  size_t strays = 0;
  size_t maps = 0;
  for (unsigned seed = 1; seed <= 24; ++seed) {
    SCOPED_TRACE(seed);
    const bool stream = seed % 2 == 0;
    const AheadRun run = CompareWithOneByOne(SeededBatches(seed, stream ? 120 : 40, stream ? 40 : 300, true),
                                             2 + seed % 15, stream);
    strays += run.strays;
    maps += run.maps;
  }
  EXPECT_GT(strays, 100);
  EXPECT_GT(maps, 12);
}

TEST(ReadAhead, MeasuresASteadyFeedOnceThoughItsClockMovesAndItHasStrays) {
  for (const bool stream : {false, true}) {
    const AheadRun run = CompareWithOneByOne(SeededBatches(1, 96, 400, false), 16, stream);
    EXPECT_GT(run.strays, 20);
    EXPECT_THAT(run.measured_again, ::testing::Each(::testing::Lt(32)));
  }
}

TEST(ReadAhead, AMovedRangeMattersOnlyIfItJudgesASizeOtherwise) {
  const SizeRange then{100, 150};
  SizesMet sizes;
  for (const double size : {120.0, 140'000.0}) sizes.Add(size, then);
  EXPECT_TRUE(sizes.JudgedAlike(then, SizeRange{100, 160}));
  EXPECT_FALSE(sizes.JudgedAlike(then, SizeRange{90, 105}));
  EXPECT_FALSE(sizes.JudgedAlike(then, SizeRange{12'000, 15'000}));
  EXPECT_FALSE(sizes.JudgedAlike(then, std::nullopt));
}

}  // namespace
}  // namespace weir::detect
