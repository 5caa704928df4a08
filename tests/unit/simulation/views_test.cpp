// What is kept in memory about reading batches.
#include <gtest/gtest.h>

#include "inspect/inspection.h"
#include "machine.h"
#include "view/reading_notes.h"
#include "view/view.h"

namespace weir::simulation {
namespace {

TEST(Views, AreKeptWhileInUseAndMadeAgainAfter) {
  Machine machine;
  for (int day = 1; day <= kDayOfChange; ++day) machine.Ingest("orders", day);
  inspect::InspectPending(machine.workspace().for_inspect());
  machine.TestRepair();
  machine.Approve();
  service::Workspace& workspace = machine.workspace();
  const control::Batch batch = workspace.tables().batches.Latest("orders", 1).front();
  const view::View first = workspace.views().Current(batch);
  ASSERT_TRUE(first.rewritten);

  workspace.views().ForgetIdle(std::chrono::hours(1));
  EXPECT_GT(workspace.views().cached_bytes(), 0U);
  workspace.views().ForgetIdle(Duration(0));
  EXPECT_EQ(workspace.views().cached_bytes(), 0U);
  EXPECT_EQ(first.MeasureSha256(), first.sha256);
  EXPECT_EQ(workspace.views().Current(batch).MeasureSha256(), first.sha256);
}

TEST(ReadingNotes, CountStraysInAnyOrder) {
  Machine machine;
  control::Tables& tables = machine.workspace().tables();
  tables.batches.AddStrays({3}, {{0, 1, "odd"}, {4, 5, "odd"}});
  tables.batches.AddStrays({7}, {{2, 3, "odd"}});
  view::ReadingNotes notes(tables);
  std::vector<size_t> counts;
  for (const int64_t sequence : {1, 2, 3, 3, 4, 7, 8, 9, 3, 5, 7})
    counts.push_back(notes.CountStrays({sequence}));
  EXPECT_EQ(counts, (std::vector<size_t>{0, 0, 2, 2, 0, 1, 0, 0, 2, 0, 1}));
}

}  // namespace
}  // namespace weir::simulation
