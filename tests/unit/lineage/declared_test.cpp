#include <gtest/gtest.h>

#include "base/error.h"
#include "lineage/columns.h"
#include "lineage/datahub/urn.h"
#include "lineage/lineage.h"

namespace weir::lineage {
namespace {

Verdict VerdictOfInput(const std::string& input, const FieldPath& field) {
  const Use use = ParseUse(Setting::Parse("orders: " + input, "weir.yaml")["orders"]);
  return DeclaredLineage({{"sales", {{"orders", use}}}})->Assess("sales", "orders", field).verdict;
}

Verdict VerdictOfInput(const std::string& input, const char* field) {
  return VerdictOfInput(input, FieldPath::Parse(field));
}

TEST(Declared, AUseAndAChangeMatchWhenEitherCoversTheOther) {
  EXPECT_EQ(VerdictOfInput("[category]", "category.code"), Verdict::kAffected);
  EXPECT_EQ(VerdictOfInput("[category.code]", "category"), Verdict::kAffected);
  EXPECT_EQ(VerdictOfInput("[category.code]", "category.name"), Verdict::kUnaffected);
  EXPECT_EQ(VerdictOfInput("[category]", "category_code"), Verdict::kUnaffected);
}

TEST(Declared, AStarIsEveryFieldAndNoListIsUnknown) {
  EXPECT_EQ(VerdictOfInput("'*'", "x"), Verdict::kAffected);
  EXPECT_EQ(VerdictOfInput("[id, '*']", "x"), Verdict::kAffected);
  EXPECT_EQ(VerdictOfInput("lineage", "x"), Verdict::kUnknown);
  EXPECT_EQ(VerdictOfInput("", "x"), Verdict::kUnknown);
  EXPECT_EQ(VerdictOfInput("[lineage]", "x"), Verdict::kUnaffected);
  EXPECT_THROW(VerdictOfInput("{id: 1}", "x"), Error);
}

TEST(Declared, AWholeBatchConcernsEveryReader) {
  for (const char* input : {"[id]", "[]", "lineage"})
    EXPECT_EQ(VerdictOfInput(input, FieldPath()), Verdict::kAffected);
}

TEST(Columns, SpellingsOfOneColumnMatch) {
  EXPECT_EQ(Dotted("[version=2.0].[key=True].[type=com.shop.Order].items.[type=array].[type=long].price"),
            "items.price");
  EXPECT_EQ(Dotted(FieldPath::Parse("items[].labels{}.x")), "items.labels");
  EXPECT_TRUE(ColumnsOverlap("[version=2.0].[type=Order].category.[type=string].code", "CATEGORY"));
  EXPECT_FALSE(ColumnsOverlap("category", "category_code"));
}

TEST(Columns, AParentAccountsForAFieldOnlyIfItsInsideIsNotDescribed) {
  EXPECT_TRUE(SchemaLists({"payload"}, "payload.x"));
  EXPECT_TRUE(SchemaLists({"payload.x"}, "payload"));
  EXPECT_FALSE(SchemaLists({"payload", "payload.y"}, "payload.x"));
}

TEST(Urn, TuplesNestAndOnlyReservedCharactersAreDecoded) {
  const auto column =
      ParseColumnUrn("urn:li:schemaField:(urn:li:dataset:(urn:li:dataPlatform:s3,a,PROD),f%28x%2Cy%29%20)");
  ASSERT_TRUE(column);
  EXPECT_EQ(ShortName(column->asset), "s3 a");
  EXPECT_EQ(column->column, "f(x,y)%20");
}

}  // namespace
}  // namespace weir::lineage
