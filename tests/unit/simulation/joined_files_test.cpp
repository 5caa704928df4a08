// A product that is behind on a stream gets several pieces in one file.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "deliver/delivery.h"
#include "inspect/inspection.h"
#include "machine.h"
#include "support/random_data.h"

namespace weir::simulation {
namespace {

using Lines = std::vector<std::string>;

Lines PieceOf(int number, int records = kRecordsPerBatch) {
  Lines lines;
  for (int i = 0; i < records; ++i) lines.push_back(MakeRecord("orders", 1, number * 10 + i, true).Dump());
  return lines;
}

void Push(Machine& machine, const std::string& body, const std::string& extension = ".jsonl") {
  const auto bytes = StringSource(body);
  machine.workspace().intake().Land(
      {{.feed = "orders", .extension = extension, .bytes = bytes.get(), .stream = true}});
  machine.clock.Advance(std::chrono::seconds(2));
}

void PushPieces(Machine& machine, int from, int to, Lines& sent) {
  for (int number = from; number < to; ++number) {
    Push(machine, Join(PieceOf(number), "\n") + "\n");
    for (const std::string& line : PieceOf(number)) sent.push_back(line);
  }
}

// Staged files too, in the order of their paths.
Lines FilesOf(Machine& machine, const std::string& product) {
  Lines paths;
  for (const auto& [path, bytes] : machine.disk().Contents()) {
    if (path.starts_with("/out/" + product + "/")) paths.push_back(path);
  }
  return paths;
}

// Each file is read as its name says.
Lines RecordsOf(Machine& machine, const std::string& product) {
  Lines records;
  for (const std::string& path : FilesOf(machine, product)) {
    const auto reader = record::OpenReader(OpenSource(machine.disk(), path), BaseName(path));
    for (record::Record record; reader->Next(record);)
      records.push_back(record.readable() ? reader->Current().Dump() : "unreadable");
  }
  return records;
}

TEST(JoinedFiles, ComeOnlyWhenManyPiecesWait) {
  Machine machine;
  Lines sent;
  PushPieces(machine, 0, 7, sent);
  machine.Advance();
  EXPECT_EQ(FilesOf(machine, "sales").size(), 7U);
  PushPieces(machine, 7, 15, sent);
  machine.Advance();
  ASSERT_EQ(FilesOf(machine, "sales").size(), 8U);
  EXPECT_EQ(FilesOf(machine, "sales").back(),
            "/out/sales/orders/0001-000000000008-batch-8-to-batch-15.jsonl");
  EXPECT_EQ(RecordsOf(machine, "sales"), sent);
  EXPECT_EQ(machine.workspace().tables().products.Get("sales").checkpoints["orders"].records, 45);
  EXPECT_EQ(FilesOf(machine, "totals").size(), 15U);  // It did not ask for them.
}

TEST(JoinedFiles, HoldTheRecordsOfPiecesOfAnyForm) {
  size_t files = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    record::RandomData random(seed);
    Machine machine;
    Lines sent;
    for (int number = 0; number < 40; ++number) {
      const Lines piece = PieceOf(number, random.Pick({1, 2, 3}));
      sent.insert(sent.end(), piece.begin(), piece.end());
      const size_t form = random.Below(40);
      if (form == 0) {
        Push(machine, "[" + Join(piece, ",\n") + "]", random.Pick({".json", ""}));
      } else if (form == 1) {
        Push(machine, Join(piece, "\r\n") + "\r\n");
      } else if (form == 2) {
        Push(machine, "\xEF\xBB\xBF" + Join(piece, "\n\n"));
      } else {
        Push(machine, Join(piece, "\n") + random.Pick({"\n", ""}), form < 6 ? "" : ".jsonl");
      }
    }
    machine.Advance();
    for (const std::string product : {"sales", "joined"})
      ASSERT_EQ(RecordsOf(machine, product), sent) << seed;
    files += FilesOf(machine, "sales").size();
  }
  EXPECT_LT(files, 20U * 30);
}

// With five pieces the attempt that fails stages a file for each, and the next one joins them with later
// ones.
TEST(JoinedFiles, LoseDoubleAndLeaveBehindNothingWhenAnyCallFails) {
  for (const int waiting : {5, 9}) {
    Machine start;
    Lines before;
    PushPieces(start, 0, waiting, before);
    inspect::InspectPending(start.workspace().for_inspect());
    start.Kill();
    for (int call = 1;; ++call) {
      Machine machine(start.disk().Clone());
      machine.clock.Advance(std::chrono::minutes(1));
      machine.disk().Plan(Fault::kStop, call);
      try {
        deliver::Deliver(machine.workspace().for_deliver(), "sales");
      } catch (const Error& error) {
        ASSERT_TRUE(machine.disk().struck()) << error.what();
      }
      if (!machine.disk().struck()) {
        EXPECT_GT(call, 10);
        break;
      }
      SCOPED_TRACE(fmt::format("{} waiting, call {}: {}", waiting, call, machine.disk().struck_call()));
      call % 2 == 0 ? machine.Kill() : machine.CutPower(call);
      Lines sent = before;
      PushPieces(machine, waiting, waiting + 8, sent);
      machine.Advance();
      machine.CutPower(0);
      ASSERT_EQ(RecordsOf(machine, "sales"), sent);
    }
  }
}

}  // namespace
}  // namespace weir::simulation
