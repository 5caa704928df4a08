#include "time/zone.h"

#include <gmock/gmock.h>

#include <ctime>

#include "base/error.h"

namespace weir {
namespace {

using ::testing::HasSubstr;

std::string InUtc(std::string_view typed) {
  try {
    const std::optional<Time> time = ParseTimeInZone(typed);
    return time ? FormatTime(*time) : "no time";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Zone, FollowsDaylightSaving) {
  EXPECT_EQ(InUtc("2026-03-29 01:59:59 Europe/Berlin"), "2026-03-29T00:59:59Z");
  EXPECT_EQ(InUtc("2026-03-29T03:00 Europe/Berlin"), "2026-03-29T01:00:00Z");
  EXPECT_EQ(InUtc("2026-10-25 01:59:59 Europe/Berlin"), "2026-10-24T23:59:59Z");
  EXPECT_EQ(InUtc("2026-10-25 03:00 Europe/Berlin"), "2026-10-25T02:00:00Z");
  EXPECT_EQ(InUtc("2026-01-31 Australia/Sydney"), "2026-01-30T13:00:00Z");
  EXPECT_EQ(InUtc("2026-01-31 06:00 UTC"), "2026-01-31T06:00:00Z");
  EXPECT_EQ(InUtc("2026-01-31 06:00+01:00"), "2026-01-31T05:00:00Z");
}

TEST(Zone, SaysWhyATimeIsNoInstant) {
  EXPECT_EQ(InUtc("2026-03-29 02:30 Europe/Berlin"),
            "2026-03-29 02:30 does not exist in Europe/Berlin, whose clocks go forward over it; write "
            "2026-03-29T02:30:00+01:00 or 2026-03-29T02:30:00+02:00");
  EXPECT_EQ(InUtc("2026-10-25 02:30 Europe/Berlin"),
            "2026-10-25 02:30 occurs twice in Europe/Berlin, whose clocks go back over it; write "
            "2026-10-25T02:30:00+02:00 or 2026-10-25T02:30:00+01:00");
  EXPECT_THAT(InUtc("2050-10-30 02:30 Europe/Berlin"), HasSubstr("occurs twice"));
  EXPECT_EQ(InUtc("2026-01-31 Europe/Berlim"),
            "unknown time zone 'Europe/Berlim'; did you mean Europe/Berlin?");
  EXPECT_THAT(InUtc("2026-01-31 berlin"), HasSubstr("did you mean Europe/Berlin?"));
  EXPECT_THAT(InUtc("2026-01-31 localtime"), HasSubstr("unknown time zone 'localtime'; write a name"));
  EXPECT_EQ(InUtc("2026-01-31T06:00Z Europe/Berlin"), "no time");
  EXPECT_EQ(InUtc("last week"), "no time");
}

// The C library reads the same files, and also follows the rule that ends them.
TEST(Zone, AgreesWithTheCLibrary) {
  const Time end = *ParseTime("2110-01-01");
  for (const char* name : {"Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata",
                           "America/Sao_Paulo", "America/Santiago", "Africa/Casablanca", "Europe/Dublin"}) {
    setenv("TZ", name, 1);
    tzset();
    const Zone zone(name);
    for (Time time = *ParseTime("1960-01-01"); time < end; time += std::chrono::hours(31)) {
      const time_t seconds = ToMillis(time) / 1000;
      tm local{};
      localtime_r(&seconds, &local);
      ASSERT_EQ(zone.OffsetAt(time), local.tm_gmtoff) << name << " " << FormatTime(time);
      const LocalOffsets back = zone.OffsetsOf({seconds + local.tm_gmtoff});
      ASSERT_TRUE(back.before == local.tm_gmtoff || back.after == local.tm_gmtoff)
          << name << " " << FormatTime(time);
    }
  }
  unsetenv("TZ");
  tzset();
}

}  // namespace
}  // namespace weir
