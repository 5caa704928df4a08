#pragma once

#include "service/workspace.h"
#include "support/fake_clock.h"
#include "support/simulated_disk.h"
#include "support/simulated_sqlite.h"

namespace weir::simulation {

using testing::SimulatedDisk;
using Fault = SimulatedDisk::Fault;

// The real Weir on a simulated disk, with these products:
//   sales   uses orders.category_code
//   joined  uses that too, and customers
//   totals  uses only orders.amount
//   trial   uses orders.category_code in observe mode, so it gets the change; only `with_trial`
class Machine {
 public:
  explicit Machine(std::unique_ptr<SimulatedDisk> initial = std::make_unique<SimulatedDisk>(),
                   bool with_trial = false)
      : with_trial_(with_trial), disk_(std::move(initial)), sqlite_(*disk_) {}

  service::Workspace& workspace();  // Starts Weir if it is not running.
  void Kill();
  void CutPower(uint64_t seed);

  SimulatedDisk& disk() { return *disk_; }
  testing::FakeClock clock;

  // Each does what the command of that name does, and throws if any of it fails.
  void Ingest(const std::string& feed, int day);
  void Advance();
  void TestRepair();
  void Approve();

 private:
  void Stop();

  bool with_trial_;
  std::unique_ptr<SimulatedDisk> disk_;
  testing::SimulatedSqlite sqlite_;
  std::unique_ptr<service::Workspace> workspace_;
};

inline constexpr int kRecordsPerBatch = 3;
inline constexpr int kDayOfChange = 3;  // From then on, the producer writes category.code.

// A record as the producer sends it, or as products expect it.
Json MakeRecord(const std::string& feed, int day, int number, bool as_expected);

// What a product's sink holds, in the order of the files' names. It reads only the disk.
std::vector<Json> Received(const SimulatedDisk& disk, const std::string& product);

}  // namespace weir::simulation
