#include "base/setting.h"

#include <gmock/gmock.h>

#include "base/error.h"

namespace weir {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Setting WithHome(const char* yaml) {
  return Setting::Parse(yaml, "etc/weir.yaml", [](const std::string& name) {
    return name == "HOME" ? std::optional<std::string>("a: [b") : std::nullopt;
  });
}

TEST(Setting, NamesLineAndNearestKey) {
  EXPECT_THAT([] { WithHome("feeds:\n  a:\n    evry: 1d\n")["feeds"]["a"].AllowKeys({"time", "every"}); },
              ThrowsMessage<Error>(
                  HasSubstr("etc/weir.yaml:3: feeds.a.evry: unknown key 'evry'; did you mean 'every'?")));
  EXPECT_THAT([] { WithHome("a: 1\na: 2\n"); },
              ThrowsMessage<Error>(HasSubstr(":2: a: this key appears twice")));
  EXPECT_THAT([] { WithHome("a: 1\nb: *\n"); }, ThrowsMessage<Error>(HasSubstr(":2: not valid YAML")));
}

TEST(Setting, VariablesStayText) {
  EXPECT_EQ(WithHome("a: x${HOME}$${HOME}")["a"].AsString(), "xa: [b${HOME}");
  EXPECT_THAT([] { WithHome("a: ${NOPE}")["a"].AsString(); },
              ThrowsMessage<Error>(HasSubstr("NOPE is not set")));
}

TEST(Setting, ReadsTypedValues) {
  const Setting root = WithHome("p: out/x\nf: 0.1%\nb: 2KiB\nj: {n: 1.50, s: '1', z: ~}\n");
  EXPECT_EQ(root["p"].AsPath(), "etc/out/x");
  EXPECT_DOUBLE_EQ(root["f"].AsFraction(), 0.001);
  EXPECT_EQ(root["b"].AsBytes(), 2048U);
  EXPECT_EQ(root["j"].AsJson().Dump(), R"({"n":1.50,"s":"1","z":null})");
}

TEST(Setting, QuotedTextReadsBack) {
  for (const char* text : {"plain", "null", "1", "a: b", "items[].x", "\"q\"\n#", "", "é"}) {
    EXPECT_EQ(Setting::Parse("[" + YamlQuote(text) + "]", "f").Items()[0].AsJson(), Json(text));
  }
}

}  // namespace
}  // namespace weir
