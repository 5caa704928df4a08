#include "profile/markers.h"

#include <gtest/gtest.h>

namespace weir::profile {
namespace {

TEST(Markers, AreKnownInAnyLetterCase) {
  EXPECT_EQ(MarkerOfText("Undefined"), Marker::kArtifact);
  EXPECT_EQ(MarkerOfText("[object Object]"), Marker::kArtifact);
  EXPECT_EQ(MarkerOfText("N/A"), Marker::kWord);
  EXPECT_EQ(MarkerOfText("Namibia"), Marker::kNone);
  EXPECT_EQ(MarkerOfText(""), Marker::kNone);
}

TEST(Markers, AreNinesAndLimitsButNoPrices) {
  for (const double number : {-99.0, 999.0, -9999.0, 9999.9, 2147483647.0, -32768.0})
    EXPECT_EQ(MarkerOfNumber(number), Marker::kArtifact) << number;
  for (const double number : {0.0, 9.99, 99.0, 199.0, 1000.0, 32768.0})
    EXPECT_EQ(MarkerOfNumber(number), Marker::kNone) << number;
}

TEST(Markers, AreTheEndsOfCalendarsInAnyZone) {
  EXPECT_EQ(MarkerOfTime(0), Marker::kArtifact);
  EXPECT_EQ(MarkerOfTime(-5 * 3600), Marker::kArtifact);
  EXPECT_EQ(MarkerOfTime(253402214400), Marker::kArtifact);  // 9999-12-31
  EXPECT_EQ(MarkerOfTime(1735689600), Marker::kNone);        // 2025-01-01
}

}  // namespace
}  // namespace weir::profile
