#include "ingest/group_commit.h"

#include <gtest/gtest.h>

#include <thread>

#include "base/error.h"
#include "machine.h"

namespace weir::simulation {
namespace {

TEST(GroupCommit, ThoseWhoWaitTogetherShareASyncAndEachGetsItsOwnAnswer) {
  constexpr int kProducers = 16;
  Machine machine;
  service::Workspace& workspace = machine.workspace();
  ingest::GroupCommit commit(workspace.intake());
  std::vector<ingest::Landed> landed(kProducers);
  std::vector<std::jthread> producers;
  producers.reserve(kProducers);
  const int64_t before = machine.disk().calls();
  // The log is busy until the producers have queued up.
  workspace.intake().WithLog([&](log::SegmentLog&) {
    for (int i = 0; i < kProducers; ++i) {
      producers.emplace_back([&, i] {
        const auto bytes = StringSource("{}");
        landed[i] =
            commit.Land({.feed = "orders", .bytes = bytes.get(), .idempotency_key = std::to_string(i / 2)});
      });
    }
    while (commit.waiting() < kProducers) std::this_thread::yield();
  });
  producers.clear();
  const int64_t together = machine.disk().calls() - before;

  for (int i = 0; i < kProducers; ++i) {
    EXPECT_EQ(landed[i].batch.idempotency_key, std::to_string(i / 2));
    EXPECT_NE(landed[i].repeated, landed[i ^ 1].repeated);
    if (i % 2 == 0)
      commit.Land({.feed = "orders",
                   .bytes = StringSource("{}").get(),
                   .idempotency_key = fmt::format("alone {}", i)});
  }
  EXPECT_LT(together, machine.disk().calls() - before - together);
}

TEST(GroupCommit, AFailureIsReportedAndTheNextGroupLands) {
  Machine machine;
  ingest::GroupCommit commit(machine.workspace().intake());
  machine.disk().Plan(Fault::kFull, 1);
  EXPECT_THROW(commit.Land({.feed = "orders", .bytes = StringSource("{}").get()}), Error);
  machine.disk().Heal();
  EXPECT_EQ(commit.Land({.feed = "orders", .bytes = StringSource("{}").get()}).batch.sequence.value, 1);
}

}  // namespace
}  // namespace weir::simulation
