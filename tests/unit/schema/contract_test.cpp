#include "schema/contract.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace weir::schema {
namespace {

Contract WithProperty(const std::string& property, const std::string& rest = "") {
  return ParseContract(
      "apiVersion: v3.1.0\nschema:\n- name: orders\n  properties:\n  - {name: a, " + property + "}\n" + rest,
      "c.yaml", "");
}

// The first clause that a JSON value breaks, or "".
std::string_view Broken(const std::string& type, const std::string& options, const std::string& json) {
  const Contract contract = WithProperty("logicalType: " + type + ", logicalTypeOptions: {" + options + "}");
  EXPECT_TRUE(contract.unenforced.empty()) << options;
  const Json value = Json::Parse(json);
  const auto clause = FirstBroken(
      contract.fields[0], {value.type(), value.text(), value.items().size() + value.members().size()});
  return clause ? Name(*clause) : "";
}

TEST(ContractTest, ChecksEachOption) {
  const std::array<std::string, 5> cases[] = {
      // type, options, a value that keeps them, one that doesn't, and the clause
      {"string", "", R"("1")", "1", "type"},
      {"string", "maxLength: 2", R"("éé")", R"("abc")", "size"},
      {"string", "pattern: '^A\\d+$'", R"("A12")", R"("A12x")", "pattern"},
      {"string", "format: email", R"("a@b.c")", R"("a.b.c")", "format"},
      {"string", "format: ipv4", R"("10.0.0.255")", R"("10.0.0.256")", "format"},
      {"integer", "", "1.0", "1.5", "type"},
      {"integer", "format: u8", "255", "256", "range"},
      {"integer", "format: i64", "9223372036854775807", "9223372036854775808", "range"},
      {"number", "exclusiveMinimum: 0", "0.01", "0", "range"},
      {"number", "maximum: 5, exclusiveMaximum: true", "4.9", "5", "range"},
      {"number", "multipleOf: 0.01", "19.99", "19.995", "multipleOf"},
      {"boolean", "", "false", R"("false")", "type"},
      {"array", "minItems: 1", "[1]", "[]", "size"},
      {"object", "maxProperties: 0", "{}", R"({"a": 1})", "size"},
      {"date", "", R"("2024-02-29")", R"("2023-02-29")", "type"},
      {"date", "format: dd/MM/yyyy, minimum: '02/01/2024'", R"("01/02/2024")", R"("01/01/2024")", "range"},
      {"date", "format: yyyyMMdd", "20240229", "2024229", "type"},
      {"timestamp", R"(format: "yyyy-MM-dd'T'HH:mm:ss.SSSXXX", maximum: '2024-01-01T00:00:00Z')",
       R"("2024-01-01T01:00:00.000+01:00")", R"("2024-01-01T00:00:00.001Z")", "range"},
      {"timestamp", "timezone: true", R"("2024-01-01T00:00:00-05:00")", R"("2024-01-01T00:00:00")",
       "timezone"},
      {"timestamp", "minimum: '2020-01-01'", "1700000000000", "1500000000", "range"},
      {"timestamp", "maximum: '2024-07-01T00:00:00Z', defaultTimezone: Europe/Berlin",
       R"("2024-07-01 02:00:00")", R"("2024-07-01 02:00:01")", "range"},
      {"timestamp", "minimum: '2024-01-01', defaultTimezone: Europe/Berlin", R"("2023-12-31T23:00:00Z")",
       R"("2023-12-31T22:59:59Z")", "range"},
      {"timestamp", "defaultTimezone: Europe/Berlin", R"("2024-03-31 02:30:00")", R"("2024-03-32 02:30:00")",
       "type"},
      {"time", "maximum: '17:00:00'", R"("16:59:59")", R"("17:00:01")", "range"}};
  for (const auto& [type, options, good, bad, clause] : cases) {
    EXPECT_EQ(Broken(type, options, good), "") << options << good;
    EXPECT_EQ(Broken(type, options, bad), clause) << options << bad;
  }
}

TEST(ContractTest, ReadsCsvTextAsWhatItSpells) {
  const ContractField field = WithProperty("logicalType: integer").fields[0];
  EXPECT_EQ(FirstBroken(field, {.text = "12", .typed = false}), std::nullopt);
  EXPECT_EQ(FirstBroken(field, {.text = "12a", .typed = false}), Clause::kType);
}

TEST(ContractTest, ListsWhatItCannotEnforce) {
  const std::pair<std::string, std::string> cases[] = {
      {"requierd: true", "is it required?"},
      {"logicalType: money", "no type \"money\""},
      {"physicalType: varchar(3)", "there is none"},
      {"logicalType: string, logicalTypeOptions: {pattern: '(?=a)'}", "look-around"},
      {"logicalType: string, logicalTypeOptions: {minimum: 1}", "does not apply"},
      {"logicalType: string, logicalTypeOptions: {format: iban}", "\"iban\""},
      {"logicalType: date, logicalTypeOptions: {format: 'EEE d MMM'}", "can't read dates"},
      {"relationships: [{to: b.c}]", "other data"},
      {"quality: [{type: sql, query: select 1, mustBe: 1}]", "`rules:`"},
      {"quality: [{type: custom, engine: soda}]", "soda"},
      {"quality: [{description: Looks right}]", "prose"},
      {"quality: [{metric: median, mustBe: 1}]", "no metric median"},
      {"quality: [{metric: nullValues}]", "no comparison"}};
  for (const auto& [property, why] : cases) {
    const Contract contract = WithProperty(property);
    ASSERT_EQ(contract.unenforced.size(), 1) << property;
    EXPECT_EQ(contract.unenforced[0].line, 5);
    EXPECT_THAT(contract.unenforced[0].why, ::testing::HasSubstr(why));
  }
}

TEST(ContractTest, ComparesAsEachOperatorSays) {
  const std::pair<std::string, std::string> cases[] = {// What it allows of 0, 1, 2 and 3
                                                       {"mustBe: 1", "-1--"},
                                                       {"mustNotBe: 1", "0-23"},
                                                       {"mustBeGreaterThan: 1", "--23"},
                                                       {"mustBeGreaterOrEqualTo: 1", "-123"},
                                                       {"mustBeLessThan: 1", "0---"},
                                                       {"mustBeLessOrEqualTo: 1", "01--"},
                                                       {"mustBeBetween: [0, 3]", "-12-"},
                                                       {"mustNotBeBetween: [0, 3]", "0--3"}};
  for (const auto& [comparison, allowed] : cases) {
    const QualityRule rule = WithProperty("quality: [{metric: nullValues, " + comparison + "}]").rules.at(0);
    for (int measure = 0; measure < 4; ++measure)
      EXPECT_EQ(rule.Allows(measure), allowed[measure] != '-') << comparison;
  }
}

TEST(ContractTest, ReadsOwnersFreshnessAndSensitiveFields) {
  const Contract contract =
      WithProperty("physicalName: at, logicalType: timestamp, classification: restricted", R"(
team:
  members:
  - {username: left, role: owner, dateOut: '2020-01-01'}
  - {username: now, role: Data Owner}
  - {username: helps, role: analyst}
slaProperties:
- {property: latency, value: 4, unit: h, element: orders.a}
- {property: frequency, value: 1, unit: d}
)");
  EXPECT_THAT(contract.owners, ::testing::ElementsAre("now"));
  EXPECT_EQ(contract.latency, ParseDuration("4h"));
  EXPECT_EQ(contract.frequency, ParseDuration("1d"));
  EXPECT_EQ(contract.latency_field, FieldPath::Parse("at"));
  EXPECT_TRUE(contract.fields[0].sensitive);
}

TEST(ContractTest, RefusesWhatIsNotAVersion3Contract) {
  for (const char* text :
       {"", "- a", "feeds: {}", "apiVersion: v2.2.2", "apiVersion: v3.1.0\nschema: [{name: a}, {name: b}]"}) {
    EXPECT_THROW(ParseContract(text, "c.yaml", ""), Error) << text;
  }
}

}  // namespace
}  // namespace weir::schema
