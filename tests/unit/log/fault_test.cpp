#include "fixture.h"
#include "store/database.h"
#include "support/simulated_sqlite.h"

namespace weir::log {
namespace {

// A writer that syncs in groups, carries on after a failure, and remembers what it was promised.
struct Producer {
  void Run(SimulatedDisk& disk, int first, int last) {
    Failure(ErrorCode::kIo, [&] {
      const Opened opened(disk, mark());
      promised.insert(promised.end(), opened.recovered.begin(), opened.recovered.end());
      std::vector<Entry> group;
      for (int number = first; number <= last; ++number) {
        if (!Failure(ErrorCode::kIo, [&] { group.push_back(Append(*opened.log, number)); }).empty()) {
          refused.insert(number);
        }
        if (number % 3 != 0 || !Failure(ErrorCode::kIo, [&] { opened.log->Sync(); }).empty()) continue;
        promised.insert(promised.end(), group.begin(), group.end());
        group.clear();
      }
    });
  }

  void Check(SimulatedDisk& disk) {
    const Opened opened(disk, mark());
    promised.insert(promised.end(), opened.recovered.begin(), opened.recovered.end());
    int64_t previous = 0;
    for (int64_t i = 0; i < std::ssize(promised); ++i) {
      const int number = static_cast<int>(promised[i].header["number"].AsInt());
      ASSERT_EQ(promised[i].sequence.value, i + 1);
      ASSERT_GT(number, previous);
      ASSERT_FALSE(refused.contains(number));
      ASSERT_EQ(Read(disk, promised[i]), Payload(number));
      previous = number;
    }
  }

  Mark mark() const { return promised.empty() ? Mark{} : MarkOf(promised.back()); }

  std::vector<Entry> promised;
  std::set<int> refused;
};

class LogFaults : public ::testing::TestWithParam<Fault> {};

INSTANTIATE_TEST_SUITE_P(Each, LogFaults,
                         ::testing::Values(Fault::kStop, Fault::kErrorOnce, Fault::kErrorLasting,
                                           Fault::kFull),
                         [](const auto& test) { return std::string(Name(test.param)); });

TEST_P(LogFaults, WhatWasSyncedSurvivesAFaultAtAnyCallAndAPowerCut) {
  for (int call = 1, struck = 1; struck != 0; ++call) {
    for (uint64_t seed = 0; seed < 8; ++seed) {
      SimulatedDisk disk;
      Producer producer;
      disk.Plan(GetParam(), call);
      producer.Run(disk, 1, 9);
      SCOPED_TRACE(fmt::format("call {} ({}), seed {}", call, disk.struck_call(), seed));
      struck = disk.struck() ? 1 : 0;
      ASSERT_TRUE(struck != 0 || producer.promised.size() == 9);
      disk.CutPower(seed * call);
      ASSERT_NO_FATAL_FAILURE(producer.Check(disk));
    }
  }
}

TEST_P(LogFaults, WhatARestartRecoveredOrWroteSurvivesALaterPowerCut) {
  for (int call = 1, struck = 1; struck != 0; ++call) {
    for (const int last : {9, 12}) {
      SimulatedDisk disk;
      disk.MakeDirectory("/state");
      disk.SyncDirectory("/");
      Producer producer;
      disk.Plan(GetParam(), call);
      producer.Run(disk, 1, 9);
      SCOPED_TRACE(fmt::format("call {} ({})", call, disk.struck_call()));
      struck = disk.struck() ? 1 : 0;
      disk.Restart();
      producer.Run(disk, 10, last);
      disk.CutPower();
      ASSERT_NO_FATAL_FAILURE(producer.Check(disk));
    }
  }
}

TEST(LogFault, RecoveryItselfMayBeInterrupted) {
  SimulatedDisk start;
  Producer first;
  first.Run(start, 1, 8);
  for (int call = 1, struck = 1; struck != 0; ++call) {
    for (uint64_t seed = 1; seed < 8; ++seed) {
      const auto disk = start.Clone();
      Producer producer = first;
      disk->CutPower(seed);
      disk->Plan(Fault::kStop, call);
      producer.Run(*disk, 9, 9);
      struck = disk->struck() ? 1 : 0;
      disk->CutPower(seed + call);
      ASSERT_NO_FATAL_FAILURE(producer.Check(*disk));
    }
  }
}

TEST(LogFault, AFailedSyncRefusesEveryLaterWrite) {
  SimulatedDisk disk;
  const Opened opened(disk);
  Append(*opened.log, 1);
  disk.Plan(Fault::kErrorOnce, 1);
  EXPECT_NE(Failure(ErrorCode::kIo, [&] { opened.log->Sync(); }), "");
  EXPECT_THAT(Failure(ErrorCode::kIo, [&] { opened.log->Sync(); }), ::testing::HasSubstr("restart"));
  EXPECT_THAT(Failure(ErrorCode::kIo, [&] { Append(*opened.log, 2); }), ::testing::HasSubstr("restart"));
}

TEST(LogFault, AFullDiskRefusesTheWriteAndLaterWritesWork) {
  for (int filled = 1; filled < 6; ++filled) {
    SimulatedDisk disk;
    const Mark mark = MarkOf(Fill(disk, filled).back());
    const Opened opened(disk, mark);
    disk.Plan(Fault::kFull, 1);
    EXPECT_THAT(Failure(ErrorCode::kIo, [&] { Append(*opened.log, 20); }), ::testing::HasSubstr("No space"));
    disk.Heal();
    Append(*opened.log, 21);
    opened.log->Sync();
    disk.CutPower();
    const Opened again(disk);
    ASSERT_EQ(std::ssize(again.recovered), filled + 1);
    EXPECT_EQ(Read(disk, again.recovered.back()), Payload(21));
  }
}

TEST(LogFault, AMarkKeptInSqliteNeverPassesTheLogAndNeverGoesBack) {
  for (int call = 1, struck = 1; struck != 0; ++call) {
    SimulatedDisk disk;
    const testing::SimulatedSqlite sqlite(disk);
    const auto open_database = [&] {
      auto database = store::OpenSqlite({.path = "/control.db", .vfs = sqlite.name()});
      store::Migrate(*database, "test",
                     {"CREATE TABLE marks (sequence INTEGER, segment INTEGER, byte INTEGER)"});
      return database;
    };
    int64_t acknowledged = 0;
    disk.Plan(Fault::kStop, call);
    Failure(ErrorCode::kIo, [&] {
      const auto database = open_database();
      const Opened opened(disk);
      for (int number = 1; number <= 5; ++number) {
        const Entry entry = Append(*opened.log, number);
        opened.log->Sync();
        database->Execute("INSERT INTO marks VALUES (?, ?, ?)",
                          {entry.sequence, entry.end.segment, entry.end.offset});
        acknowledged = number;
      }
    });
    SCOPED_TRACE(disk.struck_call());
    struck = disk.struck() ? 1 : 0;
    disk.CutPower(call % 2 * call);

    Mark mark;
    for (const store::Row& row : open_database()->Query("SELECT * FROM marks ORDER BY sequence")) {
      mark = {{row[0].integer()}, {row[1].integer(), row[2].integer()}};
    }
    ASSERT_GE(mark.sequence.value, acknowledged);
    ASSERT_LE(Opened(disk, mark).recovered.size(), 1U);
    ASSERT_GE(std::ssize(Opened(disk).recovered), mark.sequence.value);
  }
}

}  // namespace
}  // namespace weir::log
