#include <gtest/gtest.h>

#include "base/error.h"
#include "machine.h"

namespace weir::simulation {
namespace {

constexpr int kPieceRecords = 6;
constexpr int kSoundRecords = 20 * kPieceRecords + 2;
constexpr int kStreamRecords = 22 * kPieceRecords;

std::vector<Json> StreamAsExpected(int records) {
  std::vector<Json> expected;
  for (int number = 0; number < records; ++number) {
    expected.push_back(MakeRecord("orders", 1, number % kRecordsPerBatch, true));
    expected.back().Set("id", fmt::format("order-{}", number));
  }
  return expected;
}

// All before the change's piece is delivered, and the rest has only landed.
std::unique_ptr<SimulatedDisk> DiskWithAChangeInAPiece() {
  Machine machine;
  std::string lines;
  int count = 0;
  for (Json record : StreamAsExpected(kStreamRecords)) {
    if (count >= kSoundRecords) {
      const Json code = record["category_code"];
      record.Erase("category_code");
      record.Set("category", Json::Object({{"code", code}}));
    }
    lines += record.Dump() + "\n";
    if (++count % kPieceRecords != 0) continue;
    const auto bytes = StringSource(std::exchange(lines, ""));
    machine.workspace().intake().Land(
        {{.feed = "orders", .extension = ".jsonl", .bytes = bytes.get(), .stream = true}});
    machine.clock.Advance(std::chrono::seconds(2));
    if (count < kSoundRecords) machine.Advance();
  }
  machine.Kill();
  return machine.disk().Clone();
}

TEST(SplitBatch, GivesEachRecordOnceWhereverThePowerFails) {
  const std::unique_ptr<SimulatedDisk> start = DiskWithAChangeInAPiece();
  const auto release = [](Machine& machine) {
    if (IsOpen(machine.workspace().tables().incidents.Get(IncidentId{1}).state)) machine.TestRepair();
    machine.Approve();
    machine.Advance();
  };
  for (int call = 1;; ++call) {
    Machine machine(start->Clone());
    machine.clock.Advance(std::chrono::hours(1));
    machine.workspace();
    machine.disk().Plan(Fault::kStop, call);
    try {
      machine.Advance();
      EXPECT_EQ(Received(machine.disk(), "sales"), StreamAsExpected(kSoundRecords));
      release(machine);
    } catch (const Error& error) {
      ASSERT_TRUE(machine.disk().struck()) << error.what();
    }
    const std::string struck = machine.disk().struck_call();
    SCOPED_TRACE(fmt::format("call {}: {}", call, struck));
    machine.CutPower(call % 2 * call);
    machine.Advance();
    release(machine);
    EXPECT_EQ(Received(machine.disk(), "sales"), StreamAsExpected(kStreamRecords));
    EXPECT_EQ(Received(machine.disk(), "joined"), StreamAsExpected(kStreamRecords));
    if (struck.empty() || HasFailure()) return;
  }
}

}  // namespace
}  // namespace weir::simulation
