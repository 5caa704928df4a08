#include "expr/expression.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "expr/aggregate.h"

namespace weir::expr {
namespace {

using ::testing::HasSubstr;

std::string Eval(std::string_view sql, std::string_view record = "{}") {
  return Expression::Compile(sql).Evaluate(Json::Parse(record)).Dump();
}

std::string Refusal(std::string_view sql) {
  try {
    Expression::Compile(sql);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

std::string Over(std::string_view sql, std::string batch, const std::string& name = "b.jsonl") {
  const auto reader = record::OpenReader(StringSource(std::move(batch)), name);
  Aggregate aggregate(sql);
  aggregate.Begin(*reader);
  for (record::Record record; reader->Next(record);) aggregate.Add(record);
  return aggregate.Result(aggregate.Partials()).ToJson().Dump();
}

TEST(Expression, ArithmeticIsDecimal) {
  EXPECT_EQ(Eval("700 / 200"), "3.5");
  EXPECT_EQ(Eval("a / b", R"({"a":700,"b":"200"})"), "3.5");
  EXPECT_EQ(Eval("price * 100", R"({"price":19.99})"), "1999");
  EXPECT_EQ(Eval("0.1 + 0.2 = 0.3 and 100.1 - 100 = 0.1 and 0.3 / 0.1 = 3 and 1 / 3 * 3 = 1"), "true");
  EXPECT_EQ(Eval("5.5 % 2"), "1.5");
  EXPECT_EQ(Eval("0.3 % 0.1"), "0");
  EXPECT_EQ(Eval("1 / 0"), "null");
  EXPECT_EQ(Eval("2 + 3 * -4 - 1"), "-11");
  EXPECT_EQ(Eval("id + 1", R"({"id":9007199254740993})"), "9007199254740994");
}

TEST(Expression, SumsOfCentsAreExact) {
  Expression rule = Expression::Compile("total = a + b - c");
  const auto money = [](int64_t cents) { return Json(static_cast<double>(cents) / 100); };
  EXPECT_TRUE(rc::check([&] {
    const auto cents = rc::gen::resize(100, rc::gen::inRange<int64_t>(-100'000'000'000, 100'000'000'000));
    const int64_t a = *cents;
    const int64_t b = *cents;
    const int64_t c = *cents;
    Json record =
        Json::Object({{"a", money(a)}, {"b", money(b)}, {"c", money(c)}, {"total", money(a + b - c)}});
    RC_ASSERT(rule.Test(record).value_or(false));
    record.Set("total", money(a + b - c + 1));
    RC_ASSERT(!rule.Test(record).value_or(true));
  }));
}

TEST(Expression, NumericTextIsANumberAndOtherTextIsNot) {
  EXPECT_EQ(Eval("x > 0", R"({"x":"0"})"), "false");
  EXPECT_EQ(Eval("x > y", R"({"x":"10","y":"9"})"), "true");
  for (const char* sql : {"x > 0", "x + 1", "abs(x)", "cast(x as integer)"}) {
    EXPECT_EQ(Eval(sql, R"({"x":"n/a"})"), "null") << sql;
  }
  EXPECT_EQ(Eval("x = 0", R"({"x":"n/a"})"), "false");
  EXPECT_EQ(Eval("x between 1 and 3 and x in (1, 2) and x not in (5)", R"({"x":"2.0"})"), "true");
  EXPECT_EQ(Eval("flag and not other", R"({"flag":"True","other":false})"), "true");
}

TEST(Expression, TextKeepsItsSpelling) {
  EXPECT_EQ(Eval("x || '!'", R"({"x":47.50})"), R"("47.50!")");
  EXPECT_EQ(Eval("x", R"({"x":47.50})"), "47.50");
  EXPECT_EQ(Eval("substr(day, 1, 4)", R"({"day":"20201109"})"), R"("2020")");
  EXPECT_EQ(Eval("zip = '02134' and code in ('1', '2')", R"({"zip":"02134","code":1})"), "true");
  EXPECT_EQ(Eval("version = '1.10'", R"({"version":"1.1"})"), "false");
  EXPECT_EQ(Eval("a = b", R"({"a":"123456789012345678901","b":"123456789012345678902"})"), "false");
  EXPECT_EQ(Eval("x like '1%' and x regexp '^1[0-9]$'", R"({"x":12})"), "true");
  EXPECT_EQ(Eval("case x when 'a' then 1 else 2 end", R"({"x":"b"})"), "2");
}

TEST(Expression, AbsentNullAndEmptyAreNullAndZeroIsNot) {
  const char* record = R"({"n":null,"e":"","z":0})";
  EXPECT_EQ(Eval("a is null and n is null and e is null and z is not null", record), "true");
  EXPECT_EQ(Eval("type_of(a) || type_of(n) || type_of(e) || type_of(z)", record),
            R"("absentnullstringnumber")");
  EXPECT_EQ(Expression::Compile("n > 0").Test(Json::Parse(record)), std::nullopt);
}

TEST(Expression, NamesAreFieldsNeverStrings) {
  const Expression expression = Expression::Compile(R"("Case Rate" > a."b.c" and "end" = items[].x)");
  std::vector<std::string> names;
  for (const FieldPath& field : expression.fields()) names.push_back(SqlName(field));
  EXPECT_THAT(names, ::testing::UnorderedElementsAre("\"Case Rate\"", "a.\"b.c\"", "\"end\"", "items[].x"));
  EXPECT_EQ(Eval(R"("misspelt")"), "null");
}

TEST(Expression, RepeatedPaths) {
  const char* order = R"({"total":7,"items":[{"p":2,"n":2},{"p":3,"n":1}],"tags":{"a":1,"b":5}})";
  EXPECT_EQ(Eval("total = sum(items[].p * items[].n)", order), "true");
  EXPECT_EQ(Eval("max(tags{}) + json_array_length(items)", order), "7");
  EXPECT_EQ(Expression::Compile("items[].p = 3").Test(Json::Parse(order)), true);
  EXPECT_THAT(Refusal("items[].p = tags{}"), HasSubstr("repeat separately"));
  EXPECT_THAT(Refusal("total = sum(p)"), HasSubstr("one record"));
}

TEST(Expression, RefusesWhatIsNotDeterministic) {
  for (const char* sql : {"random() > 0", "date('now')", "date()", "strftime('%s')", "current_timestamp",
                          "datetime(x, 'LocalTime')"}) {
    EXPECT_THAT(Refusal(sql), HasSubstr("not deterministic")) << sql;
  }
  EXPECT_EQ(Eval("date(x)", R"({"x":"now"})"), "null");
  EXPECT_EQ(Eval("date(x, 'unixepoch')", R"({"x":1700000000})"), R"("2023-11-14")");
}

TEST(Expression, RefusesBadSyntaxClearly) {
  EXPECT_THAT(Refusal("lenght(x) > 1"), HasSubstr("did you mean length()"));
  EXPECT_THAT(Refusal("a >"), HasSubstr("it ends where"));
  EXPECT_THAT(Refusal("(select 1)"), HasSubstr("not a query"));
  EXPECT_THAT(Refusal("1; 2"), HasSubstr("cannot read ;"));
  EXPECT_THAT(Refusal("end > 1"), HasSubstr("double quotes"));
  EXPECT_THAT(Refusal("x regexp '('"), HasSubstr("bad regular expression"));
  EXPECT_THAT(Refusal(std::string(5000, '(')), HasSubstr("nested"));
}

TEST(Expression, CellsGiveWhatTheTreeGives) {
  const char* batch =
      "{\"a\":1,\"o\":{\"b\":\"2.50\"},\"l\":[1,2]}\n{\"a\":null,\"o\":7}\n{\"a\":\"x\",\"o\":{\"b\":[1]}}\n";
  for (const char* sql : {"a + o.b", "type_of(o.b)", "o.b || a", "sum(l[]) + a", "length(o)"}) {
    const auto reader = record::OpenReader(StringSource(batch), "b.jsonl");
    Expression on_cells = Expression::Compile(sql);
    Expression on_tree = on_cells;
    on_cells.Attach(*reader);
    int visits = 0;
    for (record::Record record; reader->Next(record);) {
      on_cells.Visit(record, [&](const Value& value) {
        EXPECT_EQ(value.ToJson().Dump(), on_tree.Evaluate(reader->Current()).Dump()) << sql;
        ++visits;
      });
    }
    EXPECT_EQ(visits, 3);
  }
}

TEST(Aggregate, FoldsABatch) {
  const char* csv = "id,x,y\n1,0.1,a\n2,0.2,b\n2,,b\n4,NULL,c\n";
  EXPECT_EQ(Over("sum(x) = 0.3", csv, "b.csv"), "1");
  EXPECT_EQ(Over("count(*) || count(x) || count(distinct id) || min(y) || max(id)", csv, "b.csv"),
            R"("423a4")");
  EXPECT_EQ(Over("count(*) filter (where y = 'b') / count(*)", csv, "b.csv"), "0.5");
  EXPECT_EQ(Over("avg(items[].p)", "{\"items\":[{\"p\":1},{\"p\":2}]}\n{\"items\":[{\"p\":6}]}\n"), "3");
  EXPECT_EQ(Over("sum(missing)", csv, "b.csv"), "null");
  EXPECT_THROW(Aggregate("sum(a) / b"), Error);
}

}  // namespace
}  // namespace weir::expr
