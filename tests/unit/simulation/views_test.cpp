// What is kept in memory about reading batches.
#include <gtest/gtest.h>

#include "flow/reading_notes.h"
#include "machine.h"

namespace weir::simulation {
namespace {

TEST(Views, AreKeptWhileInUseAndMadeAgainAfter) {
  Machine machine;
  for (int day = 1; day <= kDayOfChange; ++day) machine.Ingest("orders", day);
  machine.TestRepair();
  machine.Approve();
  flow::Engine& engine = machine.engine();
  const control::Batch batch = engine.ledger.batches.Latest("orders", 1).front();
  const flow::View first = engine.views.Current(batch);
  ASSERT_TRUE(first.rewritten);

  engine.views.ForgetIdle(std::chrono::hours(1));
  EXPECT_GT(engine.views.cached_bytes(), 0U);
  engine.views.ForgetIdle(Duration(0));
  EXPECT_EQ(engine.views.cached_bytes(), 0U);
  EXPECT_EQ(first.MeasureSha256(), first.sha256);
  EXPECT_EQ(engine.views.Current(batch).MeasureSha256(), first.sha256);
}

TEST(ReadingNotes, CountStraysInAnyOrder) {
  Machine machine;
  control::Ledger& ledger = machine.engine().ledger;
  ledger.batches.AddStrays({3}, {{0, 1, "odd"}, {4, 5, "odd"}});
  ledger.batches.AddStrays({7}, {{2, 3, "odd"}});
  flow::ReadingNotes notes(ledger);
  std::vector<size_t> counts;
  for (const int64_t sequence : {1, 2, 3, 3, 4, 7, 8, 9, 3, 5, 7})
    counts.push_back(notes.CountStrays({sequence}));
  EXPECT_EQ(counts, (std::vector<size_t>{0, 0, 2, 2, 0, 1, 0, 0, 2, 0, 1}));
}

}  // namespace
}  // namespace weir::simulation
