#include "base/json.h"

#include <gtest/gtest.h>

#include "base/error.h"

namespace weir {
namespace {

TEST(Json, KeepsDigitsAndKeyOrder) {
  const std::string text =
      R"({"b":47.50,"a":[1.0,-0,1e999,123456789012345678901234567890,null,true],"":{},"s":"é\n\"\u0001"})";
  EXPECT_EQ(Json::Parse(text).Dump(), text);
  EXPECT_EQ(Json::Parse(Json::Parse(text).Pretty()).Dump(), text);
}

TEST(Json, ReadsLoneScalars) {
  EXPECT_EQ(Json::Parse(" 12 ").AsInt(), 12);
  EXPECT_EQ(Json::Parse("\"x\"").AsString(), "x");
  EXPECT_TRUE(Json::Parse("null").is_null());
}

TEST(Json, RefusesWhatIsNotJson) {
  for (const char* text : {"",    " ",        "{",    "[1,]", "{\"a\":01}", "{\"a\":tru}", "1 2",
                           "1,2", "1],[2",    "{} x", "{}]",  "[1 2]",      "{\"a\" 1}",   "{\"a\":1,}",
                           "nul", "\"\xff\"", "-",    "1.",   "[[",         "{\"a\":}",    "]["}) {
    EXPECT_THROW(Json::Parse(text), Error) << text;
  }
  EXPECT_THROW(Json::Parse(std::string(100000, '[') + std::string(100000, ']')), Error);
}

TEST(Json, WritesValidUtf8) { EXPECT_EQ(Json("a\xff").Dump(), "\"a\xEF\xBF\xBD\""); }

TEST(Json, TakesItsOwnChildAsValue) {
  Json json = Json::Parse(R"({"a":{"b":[1]}})");
  json = std::move(*json.Find("a"));
  json = json["b"];
  EXPECT_EQ(json.Dump(), "[1]");
}

}  // namespace
}  // namespace weir
