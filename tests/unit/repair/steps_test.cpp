#include <rapidcheck.h>

#include "base/decimal.h"
#include "base/files.h"
#include "repair_testing.h"
#include "support/temp_folder.h"

namespace weir::repair {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct StepCase {
  const char* step;
  const char* in;
  const char* out;  // Null if the record must pass untouched.
  bool fails = false;
};

void CheckSteps(const std::vector<StepCase>& cases) {
  for (const StepCase& c : cases) {
    SCOPED_TRACE(fmt::format("{} on {}", c.step, c.in));
    const Row row = ApplyTo(ParseRepair(fmt::format("steps: [{{{}}}]", c.step)), {c.in}).at(0);
    EXPECT_EQ(row.value.Dump(), c.out != nullptr ? c.out : c.in);
    EXPECT_EQ(row.raw.empty(), c.out != nullptr);
    EXPECT_EQ(row.failed, c.fails);
  }
}

TEST(Steps, MoveKeepsPositions) {
  CheckSteps({
      {"move: {from: b, to: x}", R"({"a":1,"b":2.50,"c":3})", R"({"a":1,"x":2.50,"c":3})"},
      {"move: {from: k.code, to: x}", R"({"a":1,"k":{"code":7},"c":3})", R"({"a":1,"x":7,"c":3})"},
      {"move: {from: k.code, to: x}", R"({"k":{"code":7,"n":1}})", R"({"x":7,"k":{"n":1}})"},
      {"move: {from: x, to: k.code}", R"({"x":null,"c":3})", R"({"k":{"code":null},"c":3})"},
      {"move: {from: a.value, to: a}", R"({"a":{"value":1},"c":3})", R"({"a":1,"c":3})"},
      {"move: {from: a, to: a.value}", R"({"a":1})", R"({"a":{"value":1}})"},
      {"move: {from: 'l[].a', to: 'l[].b'}", R"({"l":[{"a":1},{"b":2},3]})", R"({"l":[{"b":1},{"b":2},3]})"},
      {"move: {from: 'm{}.v', to: 'm{}'}", R"({"m":{"x":{"v":1},"y":2}})", R"({"m":{"x":1,"y":2}})"},
      {"move: {from: b, to: x}", R"({"x":1})", nullptr},
      {"move: {from: b, to: x.y}", R"({"x":1,"b":2})", nullptr, true},
  });
}

TEST(Steps, CopySwapDropDefaultSet) {
  CheckSteps({
      {"copy: {from: a, to: b}", R"({"a":1})", R"({"a":1,"b":1})"},
      {"copy: {from: a, to: b}", R"({"a":1,"b":1})", nullptr},
      {"copy: {from: c, to: 'l[].c'}", R"({"c":1,"l":[{},{}]})", R"({"c":1,"l":[{"c":1},{"c":1}]})"},
      {"swap: {fields: [a, b]}", R"({"a":1,"b":"x"})", R"({"a":"x","b":1})"},
      {"swap: {fields: [a, b]}", R"({"b":1})", R"({"a":1})"},
      {"drop: {field: o.a}", R"({"o":{"a":1}})", R"({"o":{}})"},
      {"drop: {field: z}", R"({"a":1})", nullptr},
      {"default: {field: a, value: EUR}", R"({"a":null})", R"({"a":"EUR"})"},
      {"default: {field: a, value: 1.50}", R"({})", R"({"a":1.50})"},
      {"default: {field: a, value: 5}", R"({"a":0})", nullptr},
      {"set: {field: t, sql: a * 100}", R"({"a":19.99})", R"({"a":19.99,"t":1999})"},
      {"set: {field: a, sql: upper(a)}", R"({"a":""})", nullptr},
      {"set: {field: a, sql: null}, when: a = 0", R"({"a":0.0})", R"({"a":null})"},
      {"set: {field: 'l[].t', sql: 'l[].p * n'}", R"({"n":2,"l":[{"p":1},{"p":2}]})",
       R"({"n":2,"l":[{"p":1,"t":2},{"p":2,"t":4}]})"},
      {"set: {field: a, sql: \"json_extract(a, '$.x')\"}", R"({"a":"{no"})", nullptr, true},
  });
}

TEST(Steps, CastAndScaleAreExact) {
  CheckSteps({
      {"cast: {field: a, to: string, decimals: 2}", R"({"a":47.5})", R"({"a":"47.50"})"},
      {"cast: {field: a, to: number}", R"({"a":"47.50"})", R"({"a":47.50})"},
      {"cast: {field: a, to: number}", R"({"a":"+007"})", R"({"a":7})"},
      {"cast: {field: a, to: number}", R"({"a":"n/a"})", nullptr, true},
      {"cast: {field: a, to: number}", R"({"a":""})", nullptr},
      {"cast: {field: a, to: integer}", R"({"a":"1.0"})", R"({"a":1})"},
      {"cast: {field: a, to: integer}", R"({"a":1.5})", nullptr, true},
      {"cast: {field: a, to: integer, rounding: nearest}", R"({"a":-1.5})", R"({"a":-2})"},
      {"cast: {field: a, to: boolean}", R"({"a":"No"})", R"({"a":false})"},
      {"scale: {field: a, by: 100}", R"({"a":19.99})", R"({"a":1999})"},
      {"scale: {field: a, by: 0.01, decimals: 2}", R"({"a":"4750"})", R"({"a":"47.50"})"},
      {"scale: {field: a, by: 0.001}", R"({"a":1700000000000})", R"({"a":1700000000})"},
      {"scale: {field: a, by: 0.001}", R"({"a":1700000000123})", R"({"a":1700000000.123})"},
      {"scale: {field: a, by: 0.001, decimals: 0, rounding: down}", R"({"a":1700000000923})",
       R"({"a":1700000000})"},
      {"scale: {field: a, by: 0.001, decimals: 2}", R"({"a":9999})", R"({"a":10.00})"},
      {"scale: {field: a, by: 10}", R"({"a":"1e999999999"})", nullptr, true},
      {"scale: {field: a, by: 0.001}, when: a > 100000000000", R"({"a":1700000000})", nullptr},
      {"scale: {field: 'l[]', by: 0.1}, when: 'l[] > 50'", R"({"l":[1,100]})", R"({"l":[1,10]})"},
      {"map: {field: a, values: {M: male, 1: true}}", R"({"a":1})", R"({"a":true})"},
      {"map: {field: a, values: {M: male}}", R"({"a":"F"})", nullptr},
  });
}

TEST(Steps, ReformatTime) {
  CheckSteps({
      {"reformat_time: {field: t, from: '%m/%d/%y', to: '%F'}", R"({"t":"3/4/20"})", R"({"t":"2020-03-04"})"},
      {"reformat_time: {field: t, from: '%m/%d/%y', to: '%F'}", R"({"t":"2020-03-04"})", nullptr},
      {"reformat_time: {field: t, from: '%m/%d/%y', to: '%F'}", R"({"t":"2/30/20"})", nullptr, true},
      {"reformat_time: {field: t, from: rfc3339, to: unix_ms}", R"({"t":"1970-01-01T01:00:01.5+01:00"})",
       R"({"t":1500})"},
      {"reformat_time: {field: t, from: unix_ms, to: rfc3339}", R"({"t":-1})",
       R"({"t":"1969-12-31T23:59:59.999Z"})"},
      {"reformat_time: {field: t, from: unix_s, to: '%a %-d %b %Y %-I:%M %p'}", R"({"t":86400})",
       R"({"t":"Fri 2 Jan 1970 12:00 AM"})"},
  });
}

TEST(Steps, NoValueTakesThePlaceOfAValue) {
  CheckSteps({
      {"move: {from: b, to: a}", R"({"a":1,"b":null})", R"({"a":1})"},
      {"move: {from: k.b, to: a}", R"({"a":0,"k":{"b":""}})", R"({"a":0})"},
      {"move: {from: b, to: a}", R"({"a":"","b":null})", R"({"a":null})"},
      {"move: {from: b, to: a}", R"({"a":1,"b":2})", R"({"a":2})"},
      {"move: {from: b, to: a}", R"({"a":1,"b":"NA"})", R"({"a":"NA"})"},
      {"move: {from: a.value, to: a}", R"({"a":{"value":null}})", R"({"a":null})"},
      {"copy: {from: b, to: a}", R"({"a":1,"b":null})", nullptr},
      {"copy: {from: b, to: a}", R"({"a":1})", nullptr},
      {"copy: {from: b, to: a}", R"({"b":null})", R"({"b":null,"a":null})"},
      {"copy: {from: c, to: 'l[].c'}", R"({"c":"","l":[{"c":1},{}]})", R"({"c":"","l":[{"c":1},{"c":""}]})"},
      {"set: {field: a, sql: b * c}", R"({"a":1,"c":2})", nullptr},
      {"set: {field: a, sql: 'max(l[])'}", R"({"a":1})", nullptr},
      {"set: {field: 'l[].a', sql: 'l[].b'}", R"({"l":[{"a":1},{"b":2}]})",
       R"({"l":[{"a":1},{"b":2,"a":2}]})"},
      {"set: {field: a, sql: 'nullif(b, 0)'}", R"({"a":1,"b":0})", R"({"a":null,"b":0})"},
      {"set: {field: a, sql: 'nullif(a, 0)'}", R"({"a":0})", R"({"a":null})"},
  });
}

std::string AppliedToCsv(const std::string& step, const char* record) {
  Row row;
  ParseRepair("steps: [{" + step + "}]").Apply(RowsOf({Json::Parse(record)}, true), {})->Next(row);
  return row.value.Dump();
}

TEST(Steps, NaInCsvIsNoValue) {
  EXPECT_EQ(AppliedToCsv("move: {from: b, to: a}", R"({"a":"1","b":"NA"})"), R"({"a":"1"})");
  EXPECT_EQ(AppliedToCsv("move: {from: b, to: a}", R"({"a":"NA","b":""})"), R"({"a":"NA"})");
  EXPECT_EQ(AppliedToCsv("move: {from: b, to: a}", R"({"a":"","b":"NA"})"), R"({"a":"NA"})");
  EXPECT_EQ(AppliedToCsv("move: {from: b, to: a}", R"({"a":"NA","b":"None"})"), R"({"a":"None"})");
  EXPECT_EQ(AppliedToCsv("cast: {field: a, to: list}", R"({"a":"NA"})"), R"({"a":"NA"})");
}

TEST(Steps, ScaleByAFraction) {
  CheckSteps({
      {"scale: {field: a, by: 1/60}", R"({"a":13620})", R"({"a":227})"},
      {"scale: {field: a, by: 1/60}", R"({"a":"90.00"})", R"({"a":"1.5"})"},
      {"scale: {field: a, by: 1/60}", R"({"a":0.0})", R"({"a":0})"},
      {"scale: {field: a, by: 1/60}", R"({"a":100})", R"({"a":1.66666666666667})"},
      {"scale: {field: a, by: 1/60, decimals: 2}", R"({"a":100})", R"({"a":1.67})"},
      {"scale: {field: a, by: 1/60, decimals: 2, rounding: down}", R"({"a":100})", R"({"a":1.66})"},
      {"scale: {field: a, by: 1/60, decimals: 2}", R"({"a":90})", R"({"a":1.50})"},
      {"scale: {field: a, by: 1/3, decimals: 20}", R"({"a":1})", R"({"a":0.33333333333333333333})"},
      {"scale: {field: a, by: 1/2.20462}", R"({"a":22.0462})", R"({"a":10})"},
      {"scale: {field: a, by: -1/7}", R"({"a":0.001})", R"({"a":-0.000142857142857143})"},
      {"scale: {field: a, by: 5/9}", R"({"a":-18})", R"({"a":-10})"},
      {"scale: {field: a, by: 1/1073741824}", R"({"a":1})", R"({"a":0.000000000931322574615478515625})"},
  });
}

TEST(Steps, Pad) {
  CheckSteps({
      {"pad: {field: a, width: 5}", R"({"a":501})", R"({"a":"00501"})"},
      {"pad: {field: a, width: 5}", R"({"a":501.0})", R"({"a":"00501"})"},
      {"pad: {field: a, width: 5}", R"({"a":"0501"})", R"({"a":"00501"})"},
      {"pad: {field: a, width: 5}", R"({"a":123456})", R"({"a":"123456"})"},
      {"pad: {field: a, width: 5}", R"({"a":"00501"})", nullptr},
      {"pad: {field: a, width: 5}", R"({"a":null})", nullptr},
      {"pad: {field: a, width: 5}", R"({"a":-1})", nullptr, true},
      {"pad: {field: a, width: 5}", R"({"a":1.5})", nullptr, true},
      {"pad: {field: a, width: 5}", R"({"a":"K1A"})", nullptr, true},
      {"pad: {field: a, width: 5}", R"({"a":[1]})", nullptr, true},
  });
}

TEST(Steps, CastBetweenShapes) {
  CheckSteps({
      {"cast: {field: a, to: json}", R"({"a":"{\"p\": 1.50, \"l\": []}"})", R"({"a":{"p":1.50,"l":[]}})"},
      {"cast: {field: a, to: json}", R"({"a":[1]})", nullptr},
      {"cast: {field: a, to: json}", R"({"a":"12"})", nullptr, true},
      {"cast: {field: a, to: json}", R"({"a":"{no"})", nullptr, true},
      {"cast: {field: a, to: string}", R"({"a":{"p":1.50,"l":[1,2]}})",
       R"({"a":"{\"p\":1.50,\"l\":[1,2]}"})"},
      {"cast: {field: a, to: string, spaced: true}", R"({"a":{"p":"x,y:z","l":[null,{}]}})",
       R"({"a":"{\"p\": \"x,y:z\", \"l\": [null, {}]}"})"},
      {"cast: {field: a, to: string, spaced: true}", R"({"a":["é😀\n"]})",
       R"({"a":"[\"\\u00e9\\ud83d\\ude00\\n\"]"})"},
      {"cast: {field: a, to: list}", R"({"a":{"p":1}})", R"({"a":[{"p":1}]})"},
      {"cast: {field: a, to: list}", R"({"a":"x"})", R"({"a":["x"]})"},
      {"cast: {field: a, to: list}", R"({"a":[]})", nullptr},
      {"cast: {field: a, to: item}", R"({"a":[1.50]})", R"({"a":1.50})"},
      {"cast: {field: a, to: item}", R"({"a":1})", nullptr},
      {"cast: {field: a, to: item}", R"({"a":[]})", nullptr, true},
      {"cast: {field: a, to: item}", R"({"a":[1,2]})", nullptr, true},
  });
}

TEST(Steps, TimesAsCountsOfDays) {
  CheckSteps({
      {"reformat_time: {field: t, from: unix_days, to: '%F'}", R"({"t":18325})", R"({"t":"2020-03-04"})"},
      {"reformat_time: {field: t, from: unix_days, to: '%F'}", R"({"t":"2020-03-04"})", nullptr},
      {"reformat_time: {field: t, from: unix_days, to: '%F'}", R"({"t":1700000000})", nullptr, true},
      {"reformat_time: {field: t, from: rfc3339, to: unix_days}", R"({"t":"1969-12-31T12:00:00Z"})",
       R"({"t":-1})"},
      {"reformat_time: {field: t, from: excel_days, to: '%F %T'}", R"({"t":"43894.333333"})",
       R"({"t":"2020-03-04 08:00:00"})"},
      {"reformat_time: {field: t, from: '%F', to: excel_days}", R"({"t":"2020-03-04"})", R"({"t":43894})"},
      {"reformat_time: {field: t, from: rfc3339, to: excel_days}", R"({"t":"2020-03-04T09:00:00+01:00"})",
       R"({"t":43894.3333333333})"},
  });
}

// Each letter is a record.
std::string KeptOf(const std::string& letters, const std::string& step, const Workspace& workspace = {}) {
  std::vector<std::string> records;
  records.reserve(letters.size());
  for (const char letter : letters) records.push_back(Json::Object({{"a", std::string(1, letter)}}).Dump());
  const std::vector<Row> rows = ApplyTo(ParseRepair("steps: [{" + step + "}]"), records, workspace);
  EXPECT_EQ(rows.size(), letters.size());
  std::string kept;
  for (const Row& row : rows) {
    EXPECT_EQ(row.raw, records.at(row.index));
    if (row.aside.empty()) kept += row.value["a"].text();
  }
  return kept;
}

TEST(Steps, DedupeCopiesKeepsTheFeedsOwnRepeats) {
  EXPECT_EQ(KeptOf("ABAABA", "dedupe: {copies: 2}"), "ABA");
  EXPECT_EQ(KeptOf("AABAAB", "dedupe: {copies: 2}"), "AAB");
  EXPECT_EQ(KeptOf("AABBAA", "dedupe: {copies: 2}"), "ABA");
  EXPECT_EQ(KeptOf("AAABBBAAA", "dedupe: {copies: 3, to: again}"), "ABA");
  EXPECT_EQ(KeptOf("AABBC", "dedupe: {copies: 2}"), "AABBC");
  EXPECT_EQ(KeptOf("ACABB", "dedupe: {copies: 2}, when: a <> 'C'"), "ACB");
  EXPECT_EQ(KeptOf("", "dedupe: {copies: 2}"), "");
}

TEST(Steps, DedupeCopiesTakesABatchThatWaitsOnDisk) {
  const testing::TempFolder directory;
  std::string letters;
  for (int i = 0; i < 20'000; ++i) letters += static_cast<char>('A' + i * i % 23);
  EXPECT_EQ(KeptOf(letters + letters, "dedupe: {copies: 2}", {&SystemFiles(), directory.path()}), letters);
}

TEST(Repair, StepsThatAreAllCommentsAreNone) {
  const std::string draft = "version: 1\nsteps:\n  # - scale: {field: a, by: 1/60}\nexamples:\n";
  EXPECT_THAT(ParseRepair(draft).DescribeSteps(), ::testing::IsEmpty());
  EXPECT_THAT(ParseRepair(std::string(draft).erase(draft.find('#'), 2)).DescribeSteps(),
              ElementsAre("scale a by 1/60"));
}

TEST(Repair, AStepCarriesItsAuthorsWords) {
  const std::vector<StepOutline> outline = ParseRepair(R"(steps:
  - scale: {field: a, by: 0.01, decimals: 0}
    because: the vendor's notice says cents
    lossy: true
  - drop: {field: b}
)")
                                               .Outline();
  EXPECT_EQ(outline.at(0).because, "the vendor's notice says cents");
  EXPECT_TRUE(outline.at(0).lossy);
  EXPECT_EQ(outline.at(1).because, "");
  EXPECT_FALSE(outline.at(1).lossy);
}

TEST(Steps, NoValueInCsvIsNoFailure) {
  Row row;
  ASSERT_TRUE(ParseRepair("steps: [{scale: {field: a, by: 10}}]")
                  .Apply(RowsOf({Json::Object({{"a", "NA"}})}, true), {})
                  ->Next(row));
  EXPECT_FALSE(row.failed);
  EXPECT_EQ(row.value["a"].text(), "NA");
}

TEST(Steps, AsideRowsStayInOrderAndUntouched) {
  const auto rows = ApplyTo(ParseRepair(R"(
steps:
  - route: {to: tests}
    when: id < 0
  - dedupe: {by: id}
  - set: {field: seen, sql: "true"}
)"),
                            {R"({"id":1})", R"({"id":-1})", R"({"id":1,"x":2})", "{}", "{}"});
  std::vector<std::string> outcomes;
  outcomes.reserve(rows.size());
  for (const Row& row : rows) outcomes.push_back(row.aside + row.value["seen"].text());
  EXPECT_THAT(outcomes, ElementsAre("true", "tests", "duplicates", "true", "true"));
}

TEST(Repair, RelayoutFollowsTheColumns) {
  const record::Layout layout =
      ParseRepair(R"(
steps:
  - move: {from: b, to: '"x.y"'}
  - drop: {field: c}
  - set: {field: e, sql: a + 1}
  - layout: {delimiter: tab, columns: [d, a]}
)")
          .Relayout({.format = record::Format::kCsv, .columns = {"a", "b", "c", "d"}});
  EXPECT_THAT(layout.columns, ElementsAre("d", "a", "x.y", "e"));
  EXPECT_EQ(layout.delimiter, '\t');
}

TEST(Repair, TellsWhatItReadsAndWrites) {
  const Repair repair = ParseRepair(R"(
steps:
  - move: {from: a, to: b}
  - set: {field: c, sql: "'x'"}
  - set: {field: d, sql: "1"}
    when: b > e
)");
  const auto path = FieldPath::Parse;
  EXPECT_EQ(repair.Reads(), (std::vector{path("a"), path("e")}));
  EXPECT_EQ(repair.Writes(), (std::vector{path("a"), path("b"), path("c"), path("d")}));
  EXPECT_TRUE(ParseRepair("steps: []").DescribeSteps().empty());
}

TEST(Repair, MistakesNameTheirLine) {
  const auto refusal = [](const char* text) { return ErrorOf([&] { ParseRepair(text); }); };
  EXPECT_THAT(refusal("steps:\n  - mvoe: {from: a, to: b}"), HasSubstr("fix.yaml:2"));
  EXPECT_THAT(refusal("steps:\n  - drop: {field: a}\n    when: a >"), HasSubstr("fix.yaml:3"));
  EXPECT_THAT(refusal("steps:\n  - drop: {field: a}\n    when:"), HasSubstr("fix.yaml:"));
  EXPECT_THAT(refusal("steps:\n  - {drop: {field: a}, route: {to: x}}"), HasSubstr("a step is one of"));
  EXPECT_THAT(refusal("steps:\n  - route: {to: ../x}"), HasSubstr("letters, digits"));
  EXPECT_THAT(refusal("steps:\n  - move: {from: 'l[].a', to: a}"), HasSubstr("not in the same array"));
  EXPECT_THAT(refusal("steps:\n  - drop: {field: a}\n    because: ' '"), HasSubstr("say how you know"));
  EXPECT_THAT(refusal("steps:\n  - scale: {field: a, by: 1/0}"), HasSubstr("such as 1/60"));
  EXPECT_THAT(refusal("steps:\n  - scale: {field: a, by: 1/2/3}"), HasSubstr("such as 1/60"));
  EXPECT_THAT(refusal("steps:\n  - dedupe: {copies: 1}"), HasSubstr("2 or more"));
  EXPECT_THAT(refusal("steps:\n  - dedupe: {copies: 2, by: a}"), HasSubstr("takes no `by`"));
  EXPECT_THAT(refusal("steps:\n  - cast: {field: a, to: json, spaced: true}"), HasSubstr("cast to string"));
  EXPECT_THAT(refusal("version: 2\nfuture: 1"), HasSubstr("newer Weir"));
  EXPECT_THAT(refusal(""), HasSubstr("needs a list of `steps`"));
}

TEST(Steps, TimesMoveBetweenZones) {
  const char* from_berlin =
      "reformat_time: {field: t, from: '%F %H:%M', from_zone: Europe/Berlin, to: rfc3339}";
  CheckSteps({
      {from_berlin, R"({"t":"2026-01-05 12:00"})", R"({"t":"2026-01-05T12:00:00+01:00"})"},
      {from_berlin, R"({"t":"2026-07-05 12:00"})", R"({"t":"2026-07-05T12:00:00+02:00"})"},
      {from_berlin, R"({"t":"2026-03-29 02:30"})", nullptr, true},
      {from_berlin, R"({"t":"2026-10-25 02:30"})", nullptr, true},
      {"reformat_time: {field: t, from: '%F %H:%M', from_zone: Europe/Berlin, to: '%H:%M', repeated: first}",
       R"({"t":"2026-10-25 02:30"})", R"({"t":"00:30"})"},
      {"reformat_time: {field: t, from: '%F %H:%M', from_zone: Europe/Berlin, to: '%H:%M', repeated: second}",
       R"({"t":"2026-10-25 02:30"})", R"({"t":"01:30"})"},
      {"reformat_time: {field: t, from: '%F %H:%M', from_zone: '+05:30', to: rfc3339, to_zone: UTC}",
       R"({"t":"2026-01-05 12:00"})", R"({"t":"2026-01-05T06:30:00Z"})"},
      {"reformat_time: {field: t, from: unix_s, to: '%F %H:%M', to_zone: America/New_York}",
       R"({"t":1783252800})", R"({"t":"2026-07-05 08:00"})"},
  });
}

TEST(Steps, AZoneMustBeKnownAndHaveAnEffect) {
  for (const auto& [keys, problem] :
       {std::pair{"from: '%F', to: '%F', to_zone: Mars/Olympus", "unknown time zone 'Mars/Olympus'"},
        {"from: rfc3339, to: '%F', from_zone: UTC", "no offset of its own"},
        {"from: '%F', to: unix_s, to_zone: UTC", "the same in every zone"},
        {"from: '%F', to: '%F', repeated: first", "needs `from_zone`"}}) {
    const std::string yaml = fmt::format("steps: [{{reformat_time: {{field: t, {}}}}}]", keys);
    EXPECT_THAT([&] { ParseRepair(yaml); }, ::testing::ThrowsMessage<Error>(HasSubstr(problem)));
  }
}

TEST(Repair, ExamplesAreItsTests) {
  const Repair repair = ParseRepair(R"(steps:
  - scale: {field: a, by: 10}
  - route: {to: big}
    when: a > 100
examples:
  - {in: {a: 1, b: 2}, out: {b: 2, a: 10}}
  - {in: {a: 20}, aside: big}
  - {in: {a: 2}, out: {a: 2}}
)");
  EXPECT_THAT(repair.RunExamples({}), ElementsAre(R"(the example on line 8 gave {"a":20}, not {"a":2})"));
}

TEST(Repair, AStepCanBeLimitedToSchemas) {
  const Repair repair = ParseRepair(R"(steps:
  - move: {from: b, to: a}
    schema_id: [7, 8]
examples:
  - {in: {b: 1}, schema_id: 8, out: {a: 1}}
  - {in: {b: 1}, schema_id: 6, out: {b: 1}}
)");
  EXPECT_THAT(repair.RunExamples({}), ::testing::IsEmpty());
}

TEST(Decimal, AgreesWithIntegerArithmetic) {
  EXPECT_TRUE(rc::check([](int32_t a, int32_t b) {
    const Decimal product =
        Decimal::Parse(fmt::format("{}e-2", a))->Times(*Decimal::Parse(std::to_string(b)));
    const int64_t cents = int64_t{a} * b;
    RC_ASSERT(product.Rounded(0, Rounding::kDown).str() == std::to_string(cents / 100));
    RC_ASSERT(product.Rounded(0, Rounding::kNearest).str() ==
              std::to_string((cents + (cents < 0 ? -50 : 50)) / 100));
  }));
}

TEST(Decimal, DivisionUndoesMultiplication) {
  EXPECT_TRUE(rc::check([](int64_t a, int32_t b) {
    RC_PRE(b != 0);
    const Decimal number = *Decimal::Parse(fmt::format("{}e-3", a));
    const Decimal factor = *Decimal::Parse(fmt::format("{}e-5", b));
    RC_ASSERT(number.Times(factor).Over(factor).Trimmed().str() == number.Trimmed().str());
  }));
}

}  // namespace
}  // namespace weir::repair
