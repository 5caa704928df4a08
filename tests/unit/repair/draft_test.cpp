#include "repair/draft/draft.h"

#include "detect/baseline.h"
#include "repair_testing.h"

namespace weir::repair {
namespace {

using detect::Kind;

detect::Finding Found(Kind kind, const char* field, const char* detail = "{}", const char* to = nullptr) {
  detect::Finding finding{
      .kind = kind, .message = "it\nchanged", .detail = detect::DetailFromJson(Json::Parse(detail))};
  if (field != nullptr) finding.field = FieldPath::Parse(field);
  if (to != nullptr) finding.to = FieldPath::Parse(to);
  return finding;
}

// Drafts for a feed whose every record has been `old`.
Draft DraftAfter(const std::string& old, const std::vector<detect::Finding>& findings,
                 const std::vector<std::string>& samples = {}, const std::vector<FieldPath>& sensitive = {}) {
  detect::Baseline baseline({});
  std::string lines;
  for (int i = 0; i < 40; ++i) lines += old + "\n";
  baseline.Learn({.name = "old.jsonl"},
                 baseline.Measure(*record::OpenReader(StringSource(lines), "old.jsonl")));
  DraftRequest request{.grounds = {baseline.memory(), findings}, .sensitive = sensitive};
  for (const std::string& sample : samples) request.samples.push_back(Json::Parse(sample));
  return DraftRepair(std::move(request));
}

// The draft must turn `changed` into `old`, leave `old` alone, and pass its own examples.
void ExpectUndone(const std::vector<detect::Finding>& findings, const char* changed, const char* old) {
  std::vector<std::string> samples(20, changed);
  samples.emplace_back(old);
  const Draft draft = DraftAfter(old, findings, samples);
  SCOPED_TRACE(draft.text);
  EXPECT_THAT(draft.unrepaired, ::testing::IsEmpty());
  const Repair repair = ParseRepair(draft.text);
  const auto rows = ApplyTo(repair, {changed, old});
  EXPECT_EQ(rows[0].value.Dump(), old);
  EXPECT_EQ(rows[1].raw, old);
  EXPECT_FALSE(rows[0].failed || rows[1].failed);
  EXPECT_EQ(repair.example_count(), 2);
  EXPECT_THAT(repair.RunExamples({}), ::testing::IsEmpty());
}

TEST(Draft, UndoesMoves) {
  ExpectUndone({Found(Kind::kFieldRenamed, "category_code", "{}", "category.code")},
               R"({"id":1,"category":{"code":"A"},"n":2})", R"({"id":1,"category_code":"A","n":2})");
  ExpectUndone(
      {Found(Kind::kFieldRenamed, "Rate: %", "{}", "\"a.b\""), Found(Kind::kFieldRenamed, "null", "{}", "y")},
      R"({"a.b":"1","y":"2"})", R"({"Rate: %":"1","null":"2"})");
  ExpectUndone({Found(Kind::kFieldRenamed, "items[].a", "{}", "lines[].a"),
                Found(Kind::kFieldRenamed, "items[].b", "{}", "lines[].b")},
               R"({"lines":[{"a":1,"b":2}]})", R"({"items":[{"a":1,"b":2}]})");
}

TEST(Draft, UndoesNesting) {
  ExpectUndone({Found(Kind::kShapeChanged, "a", R"({"change":"nesting"})", "a.value")},
               R"({"a":{"value":1}})", R"({"a":1})");
  ExpectUndone({Found(Kind::kShapeChanged, "a", R"({"change":"nesting","observed_type":"array"})", "a[]")},
               R"({"a":["x"]})", R"({"a":"x"})");
  ExpectUndone({Found(Kind::kShapeChanged, "a",
                      R"({"change":"nesting","expected_type":"array","observed_type":"string"})")},
               R"({"a":"12"})", R"({"a":["12"]})");
}

TEST(Draft, UndoesTypesAndUnits) {
  ExpectUndone({Found(Kind::kTypeChanged, "amount",
                      R"({"expected_type":"string","observed_type":"number","decimals":2})")},
               R"({"amount":47.5})", R"({"amount":"47.50"})");
  ExpectUndone(
      {Found(Kind::kUnitChanged, "ts", R"({"factor":1000,"share":0.5,"threshold":1e11,"changed":"above",
                                                    "expected_unit":"seconds","decimals":0})")},
      R"({"ts":1700000000923})", R"({"ts":1700000000})");
}

TEST(Draft, UndoesSpellings) {
  ExpectUndone({Found(Kind::kFormatChanged, "n", R"({"format":"number"})")}, R"({"n":"$1,234.50"})",
               R"({"n":"1234.50"})");
  ExpectUndone({Found(Kind::kFormatChanged, "n", R"({"format":"number"})")}, R"({"n":"1.234,50"})",
               R"({"n":"1234.50"})");
  ExpectUndone({Found(Kind::kFormatChanged, "c", R"({"format":"case","expected_case":"upper"})")},
               R"({"c":"de"})", R"({"c":"DE"})");
  ExpectUndone({Found(Kind::kValuesChanged, "c", R"({})")}, R"({"c":"a: b"})", R"({"c":"1"})");
}

TEST(Draft, MovesBeforeItReformats) {
  ExpectUndone({Found(Kind::kFormatChanged, "day",
                      R"({"format":"time","expected_format":"%m/%d/%y %H:%M","expected_example":"3/4/20 1:05",
                          "observed_format":"%Y-%m-%dT%H:%M:%S"})",
                      "date"),
                Found(Kind::kFieldRenamed, "day", "{}", "date")},
               R"({"date":"2020-05-06T07:08:00.5"})", R"({"day":"5/6/20 7:08"})");
}

TEST(Draft, SwapsOnceForBothFindings) {
  const Draft draft = DraftAfter(R"({"a":"x","b":"y"})",
                                 {Found(Kind::kFieldsSwapped, "a", R"({"partner":"b"})"),
                                  Found(Kind::kFieldsSwapped, "b", R"({"partner":"a"})")},
                                 std::vector<std::string>(20, R"({"a":"y","b":"x"})"));
  EXPECT_THAT(ParseRepair(draft.text).DescribeSteps(), ::testing::ElementsAre("swap a and b"));
}

TEST(Draft, RestoresTheLayout) {
  const Draft draft =
      DraftAfter(R"({"a":1})", {Found(Kind::kLayoutChanged, nullptr,
                                      R"({"expected":{"delimiter":"\t"},"observed":{"delimiter":";"}})")});
  EXPECT_EQ(ParseRepair(draft.text).Relayout({.delimiter = ';'}).delimiter, '\t');
}

TEST(Draft, ShowsNoSensitiveValueUnderEitherName) {
  const Draft draft =
      DraftAfter(R"({"email":"ann@example.com"})", {Found(Kind::kFieldRenamed, "email", "{}", "user.mail")},
                 {R"({"user":{"mail":"ann@example.com"}})"}, {FieldPath::Parse("email")});
  EXPECT_EQ(draft.steps, 1);
  EXPECT_THAT(draft.text, ::testing::Not(::testing::HasSubstr("ann@")));
}

TEST(Draft, SaysWhatItCannotUndoAndWhatToAsk) {
  const Draft draft = DraftAfter(
      R"({"a":1,"b":2,"c":3})",
      {Found(Kind::kWentEmpty, "a"), Found(Kind::kUnitChanged, "b", R"({"factor":100,"share":0.3})"),
       Found(Kind::kTypeChanged, "c", R"({"expected_type":"number","observed_type":"string"})")},
      {R"({"c":"unknown"})"});
  EXPECT_THAT(
      draft.unrepaired,
      ::testing::AllOf(::testing::SizeIs(3), ::testing::Each(::testing::HasSubstr("Ask the producer: "))));
  EXPECT_TRUE(ParseRepair(draft.text).DescribeSteps().empty()) << draft.text;
}

}  // namespace
}  // namespace weir::repair
