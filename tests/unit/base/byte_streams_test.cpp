#include <gtest/gtest.h>

#include "base/background_sink.h"
#include "base/error.h"
#include "base/files.h"
#include "base/spool.h"
#include "support/random_data.h"
#include "support/simulated_disk.h"

namespace weir {
namespace {

// Writes up to some megabytes in pieces of all sizes, and returns them.
std::string WriteInPieces(uint64_t seed, ByteSink& sink) {
  record::RandomData random(seed);
  std::string all;
  for (size_t pieces = random.Below(30); pieces > 0; --pieces) {
    const std::string piece(random.Below(random.Pick<size_t>({1, 100, 70'000, 1'300'000})),
                            static_cast<char>(pieces));
    sink.Write(piece);
    all += piece;
  }
  return all;
}

TEST(ByteStreams, BuffersSpoolsAndThreadsKeepEveryByteInOrder) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    testing::SimulatedDisk disk;
    FileSink file(disk, "/file");
    const auto spool = std::make_shared<Spool>(disk, "/scratch");
    TeeSink both(file, *spool);
    BackgroundSink background(both);
    const std::string written = WriteInPieces(seed, background);
    background.Finish();
    file.Close();
    ASSERT_TRUE(ReadFile(disk, "/file") == written) << seed;
    ASSERT_TRUE(ReadAll(*spool->Open()) == written) << seed;
  }
}

TEST(ByteStreams, AFailureInTheBackgroundReachesTheWriter) {
  for (int call = 1; call <= 4; ++call) {
    testing::SimulatedDisk disk;
    FileSink file(disk, "/file");
    disk.Plan(testing::SimulatedDisk::Fault::kErrorOnce, call);
    const auto write = [&] {
      BackgroundSink background(file);
      for (int i = 0; i < 4; ++i) background.Write(std::string(1 << 20, 'x'));
      background.Finish();
    };
    EXPECT_THROW(write(), Error) << call;
  }
}

}  // namespace
}  // namespace weir
