#include "base/field_path.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace weir {
namespace {

bool PathCovers(const char* outer, const char* inner) {
  return FieldPath::Parse(outer).Covers(FieldPath::Parse(inner));
}

TEST(FieldPath, AnyKeyReadsBack) {
  for (const char* key : {"a", "a.b", "x[0]", "{", "say \"hi\"", "\"", "", "Last Update", "a]"}) {
    const FieldPath path = FieldPath().Key(key).Items().Key(key).Values();
    EXPECT_EQ(FieldPath::Parse(path.str()).steps(), path.steps()) << key;
  }
  EXPECT_EQ(FieldPath().Key("a.b").Key("c").str(), "\"a.b\".c");
}

TEST(FieldPath, RefusesBadSyntax) {
  for (const char* text : {"", ".", "a.", "a..b", "a[0]", "a[]b", "\"a", "a\"b\""}) {
    EXPECT_THROW(FieldPath::Parse(text), Error) << text;
  }
}

TEST(FieldPath, CoversWhatIsBelowIt) {
  EXPECT_TRUE(PathCovers("items", "items[].price"));
  EXPECT_TRUE(PathCovers("labels{}", "labels.colour"));
  EXPECT_TRUE(PathCovers("labels.colour", "labels{}"));
  EXPECT_FALSE(PathCovers("category", "category_code"));
  EXPECT_FALSE(PathCovers("items[].price", "items"));
  EXPECT_FALSE(PathCovers("a[]", "a.b"));
}

}  // namespace
}  // namespace weir
