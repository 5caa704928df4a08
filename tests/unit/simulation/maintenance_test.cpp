#include <gmock/gmock.h>

#include "base/error.h"
#include "machine.h"
#include "recover/replay.h"
#include "report/status.h"
#include "upkeep/erase/erase.h"
#include "upkeep/retention.h"

namespace weir::simulation {
namespace {

using ::testing::HasSubstr;

// Four days of orders, of which the last two are held for `sales` and `joined`.
std::unique_ptr<SimulatedDisk> DiskWithAHold() {
  Machine machine;
  for (int day = 1; day <= 4; ++day) {
    machine.Ingest("orders", day);
    machine.Advance();
  }
  machine.TestRepair();
  machine.Kill();
  return machine.disk().Clone();
}

void Release(Machine& machine) {
  machine.TestRepair();
  machine.Approve();
  machine.Advance();
}

int64_t EventsOfType(Machine& machine, const std::string& type) {
  return std::ranges::count(machine.workspace().tables().events.After(0, 1000), control::ParseEventType(type),
                            &control::Event::type);
}

// Cuts the power at each call of `work` that could change the disk, then has `check` look at what is left.
void CutPowerDuring(const SimulatedDisk& start, const std::function<void(Machine&)>& work,
                    const std::function<void(Machine&)>& check) {
  for (int call = 1;; ++call) {
    Machine machine(start.Clone());
    machine.workspace();
    machine.disk().Plan(Fault::kStop, call);
    try {
      work(machine);
    } catch (const Error& error) {
      ASSERT_TRUE(machine.disk().struck()) << error.what();
    }
    const std::string struck = machine.disk().struck_call();
    SCOPED_TRACE(fmt::format("call {}: {}", call, struck));
    machine.CutPower(call % 2 * call);
    check(machine);
    if (struck.empty() || ::testing::Test::HasFailure()) return;
  }
}

TEST(Retention, StopsAtAHeldCheckpointAndSaysSoOnce) {
  Machine machine(DiskWithAHold());
  const upkeep::RetentionOptions week{.age = std::chrono::days(7)};
  machine.clock.Advance(std::chrono::days(6));
  EXPECT_EQ(upkeep::ApplyRetention(machine.workspace().for_upkeep(), week).removed_batches, 0);
  machine.clock.Advance(std::chrono::days(1));
  const upkeep::Retained held = upkeep::ApplyRetention(machine.workspace().for_upkeep(), week);
  EXPECT_EQ(held.removed_batches, 2);
  EXPECT_THAT(held.blocked_by, HasSubstr("needs 2026-01-03.jsonl of orders"));
  upkeep::ApplyRetention(machine.workspace().for_upkeep(), week);
  EXPECT_EQ(EventsOfType(machine, "retention_blocked"), 1);

  Release(machine);
  EXPECT_EQ(std::ssize(Received(machine.disk(), "sales")), 4 * kRecordsPerBatch);
  EXPECT_EQ(upkeep::ApplyRetention(machine.workspace().for_upkeep(), week).removed_batches, 2);
  EXPECT_EQ(EventsOfType(machine, "retention_unblocked"), 1);
}

TEST(Retention, NeverPassesAProductThatIsMerelyBehind) {
  Machine machine;
  machine.Ingest("orders", 1);
  machine.Advance();
  recover::Rewind(machine.workspace().for_contain(), machine.workspace().options().Product("totals"), "start",
                  "ana");
  EXPECT_THAT(upkeep::ApplyRetention(machine.workspace().for_upkeep(), {.size_bytes = 1}).blocked_by,
              HasSubstr("product totals"));
  machine.Advance();
  EXPECT_EQ(upkeep::ApplyRetention(machine.workspace().for_upkeep(), {.size_bytes = 1}).removed_batches, 1);
}

TEST(Retention, SurvivesAPowerCutAtAnyCall) {
  const auto apply = [](Machine& machine) {
    upkeep::ApplyRetention(machine.workspace().for_upkeep(), {.size_bytes = 1});
  };
  CutPowerDuring(*DiskWithAHold(), apply, [&](Machine& machine) {
    Release(machine);
    EXPECT_EQ(std::ssize(Received(machine.disk(), "sales")), 4 * kRecordsPerBatch);
    apply(machine);
    EXPECT_EQ(machine.workspace().tables().batches.LastExpired("orders").value, 4);
    for (const auto& [path, bytes] : machine.disk().Contents()) {
      EXPECT_FALSE(path.starts_with("/state/log/") && bytes.find("orders-") != std::string::npos) << path;
    }
  });
}

TEST(Retention, WarnsOnceBeforeTheDiskFills) {
  Machine machine;
  for (const double warn_below : {0.5, 1.5, 1.5, 0.5})
    upkeep::CheckDisk(machine.workspace().files(), machine.workspace().options(),
                      machine.workspace().tables(), {.warn_below = warn_below});
  EXPECT_EQ(EventsOfType(machine, "disk_low"), 1);
  EXPECT_EQ(EventsOfType(machine, "disk_recovered"), 1);
}

TEST(Erasure, RunAgainAfterAPowerCutAtAnyCallLeavesNoTraceAndLosesNothingElse) {
  const auto erase = [](Machine& machine) {
    upkeep::Erase(machine.workspace().for_upkeep(),
                  {.feed = "orders", .where = "id in ('orders-2-0', 'orders-3-1')", .by = "ana"});
  };
  CutPowerDuring(*DiskWithAHold(), erase, [&](Machine& machine) {
    erase(machine);
    machine.CutPower(0);
    for (const auto& [path, bytes] : machine.disk().Contents()) {
      EXPECT_FALSE(path.starts_with("/state/") && bytes.find("orders-3-1") != std::string::npos) << path;
    }
    EXPECT_GE(EventsOfType(machine, "erased"), 1);
    const config::ProductOptions& sales = machine.workspace().options().Product("sales");
    EXPECT_EQ(report::ProductReport(machine.workspace().for_view(), sales)["backlog"].AsInt(),
              2 * kRecordsPerBatch - 1);
    Release(machine);
    EXPECT_EQ(std::ssize(Received(machine.disk(), "sales")), 4 * kRecordsPerBatch - 1);
    EXPECT_EQ(Name(machine.workspace().tables().incidents.Get(IncidentId{1}).state), "resolved");
  });
}

}  // namespace
}  // namespace weir::simulation
