#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

#include "time/format.h"
#include "time/recognize.h"

namespace weir {
namespace {

TEST(Time, ReadsRfc3339) {
  EXPECT_EQ(FormatTime(*ParseTime("2020-11-09")), "2020-11-09T00:00:00Z");
  EXPECT_EQ(FormatTime(*ParseTime("2020-11-09 01:30:05.25+02:00")), "2020-11-08T23:30:05.250Z");
  for (const char* text : {"2021-02-29", "2020-11-9", "2020-11-09T25:00", "2020-11-09x", "yesterday"}) {
    EXPECT_FALSE(ParseTime(text)) << text;
  }
}

TEST(Time, ReadsAndWritesDurations) {
  EXPECT_EQ(FormatDuration(*ParseDuration("1h30m")), "1h30m");
  EXPECT_EQ(FormatDuration(*ParseDuration("2w")), "14d");
  EXPECT_EQ(ParseDuration("250ms")->count(), 250);
  for (const char* text : {"", "5", "d", "-1d", "3 fortnights"}) EXPECT_FALSE(ParseDuration(text)) << text;
}

TEST(TimeFormat, ReadsWhatItWrites) {
  EXPECT_TRUE(rc::check([](int32_t seconds) {
    for (const char* pattern :
         {"rfc3339", "unix_ns", "excel_days", "%A, %B %-d %Y %-I:%M:%S %p", "%Y%m%d%H%M%S%z"}) {
      const TimeFormat format(pattern);
      RC_ASSERT(format.Read(format.Write({seconds})).value().seconds == seconds);
    }
  }));
}

TEST(TimeText, GivesThePatternThatWritesIt) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"2020-03-22", "%Y-%m-%d"},
      {"2020-03-22T10:13:08.123+01:00", "%Y-%m-%dT%H:%M:%S.%3f%:z"},
      {"3/22/20 3:45", "%-m/%-d/%y %-H:%M"},
      {"22.03.2020", "%d.%m.%Y"},
      {"Mar 22, 2020 11:05 PM", "%b %d, %Y %I:%M %p"},
      {"Sun, 22 Mar 2020 10:13:08 GMT", "%a, %d %b %Y %H:%M:%S GMT"}};
  for (const auto& [text, pattern] : cases) {
    TimeText time;
    ASSERT_TRUE(ReadTime(text, time)) << text;
    EXPECT_EQ(SpellPattern(time.pattern, time.style, time.style.DayFirst().value_or(false)), pattern);
    EXPECT_EQ(std::floor(time.seconds / 86400), 18343) << text;
  }
  for (const char* text :
       {"1234-56-78", "10.11.12", "555-12-1234", "2020-03-22 and later", "Marble 22, 2020"}) {
    TimeText time;
    EXPECT_FALSE(ReadTime(text, time)) << text;
  }
}

}  // namespace
}  // namespace weir
