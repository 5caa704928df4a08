#include "outbound/alerts/disk_alarm.h"

#include <gmock/gmock.h>

#include "support/fake_clock.h"
#include "support/http_stub.h"
#include "support/simulated_disk.h"

namespace weir::outbound {
namespace {

class FullDisk : public ::testing::Test {
 protected:
  FullDisk() { disk_.MakeDirectory("/state"); }

  DiskAlarm Alarm() { return {disk_, "/state", {{.name = "hook", .endpoint = {receiver_.url("/a")}}}}; }

  void RunThrice(DiskAlarm& alarm) {
    for (int i = 0; i < 3; ++i) alarm.Run(clock_.Now());
  }

  std::vector<std::string> Told(const char* key) {
    std::vector<std::string> values;
    for (const auto& request : receiver_.requests()) values.push_back(Json::Parse(request.body)[key].text());
    return values;
  }

  testing::SimulatedDisk disk_;
  testing::FakeClock clock_;
  std::atomic<int> status_ = 200;
  testing::HttpStub receiver_{[this](const auto&) { return net::HttpResponse{status_.load()}; }};
};

TEST_F(FullDisk, IsToldOnceAndSoIsItsEnd) {
  DiskAlarm alarm = Alarm();
  RunThrice(alarm);
  EXPECT_THAT(Told("event"), ::testing::IsEmpty());
  disk_.Plan(testing::SimulatedDisk::Fault::kFull, 1);
  RunThrice(alarm);
  EXPECT_THAT(Told("text"), ::testing::ElementsAre(::testing::HasSubstr("No space left")));
  disk_.Heal();
  RunThrice(alarm);
  ASSERT_THAT(Told("event"), ::testing::ElementsAre("disk_full", "resolved"));
  EXPECT_EQ(Told("thread")[0], Told("thread")[1]);
  EXPECT_THAT(disk_.List("/state"), ::testing::IsEmpty());
}

TEST_F(FullDisk, IsToldAgainUntilTheReceiverTakesIt) {
  DiskAlarm alarm = Alarm();
  disk_.Plan(testing::SimulatedDisk::Fault::kErrorLasting, 1);
  status_ = 503;
  alarm.Run(clock_.Now());
  status_ = 200;
  RunThrice(alarm);
  ASSERT_EQ(Told("id").size(), 2U);
  EXPECT_EQ(Told("id")[0], Told("id")[1]);
}

}  // namespace
}  // namespace weir::outbound
