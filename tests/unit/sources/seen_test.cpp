#include "sources/seen.h"

#include <gtest/gtest.h>

namespace weir::sources {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

const Time kFirstLook = FromMillis(1'767'225'600'000);

SeenEntry SeenAt(Time now, SeenEntry before = {Json(), kFirstLook}) {
  SeenEntry entry(std::move(before).Stored(), now);
  entry.See("7@1");
  return entry;
}

TEST(SeenEntry, AWaitEndsAnHourAfterTheClockWentBack) {
  const SeenEntry first = SeenAt(kFirstLook);
  EXPECT_FALSE(SeenAt(kFirstLook + minutes(59), first).overdue());
  EXPECT_TRUE(SeenAt(kFirstLook + hours(1), first).overdue());

  const Time set_back = kFirstLook - hours(100);
  const SeenEntry again = SeenAt(set_back, first);
  EXPECT_FALSE(again.overdue());
  EXPECT_TRUE(SeenAt(set_back + hours(1), again).overdue());
}

TEST(SeenEntry, WhatHasLandedWaitsAgainOnlyIfItChanges) {
  SeenEntry landed = SeenAt(kFirstLook);
  landed.StopWaiting();
  EXPECT_FALSE(SeenAt(kFirstLook - hours(100), landed).waiting());
  landed.See("8@2");
  EXPECT_TRUE(landed.waiting());
}

TEST(SeenEntry, ARefusalIsTriedAgainWhicheverWayTheClockGoes) {
  SeenEntry refused = SeenAt(kFirstLook);
  refused.Refuse("in/a.csv", Error(ErrorCode::kInvalid, "it came before"));
  refused.StopWaiting();
  EXPECT_EQ(refused.refusal(), "in/a.csv was not taken in: it came before");
  EXPECT_FALSE(SeenAt(kFirstLook + minutes(14), refused).IsDueAgain(minutes(15)));
  EXPECT_TRUE(SeenAt(kFirstLook + minutes(15), refused).IsDueAgain(minutes(15)));
  EXPECT_TRUE(SeenAt(kFirstLook - hours(100), refused).IsDueAgain(minutes(15)));
}

}  // namespace
}  // namespace weir::sources
