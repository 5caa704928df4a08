#include <gtest/gtest.h>

#include "base/hash.h"
#include "base/text.h"

namespace weir {
namespace {

TEST(Text, KeepsFeedTextHarmless) {
  EXPECT_EQ(Printable("a\xc2\x9b"
                      "b\xe2\x80\xa8"),
            "a\\u009bb\\u2028");
  EXPECT_EQ(Printable("é\x1b[2J\n\xff"), "é\\x1b[2J\\n\\xff");
  EXPECT_EQ(ShellQuote("it's $(x)"), "'it'\\''s $(x)'");
  EXPECT_EQ(Shorten("ééééé", 8), "éé...");
}

TEST(Text, CountsInWords) {
  EXPECT_EQ(Count(1, "record"), "1 record");
  EXPECT_EQ(Count(1234567, "batch", "batches"), "1,234,567 batches");
}

TEST(Hash, MatchesPublishedVectors) {
  EXPECT_EQ(Sha256Hex("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(ToHex(HmacSha256("Jefe", "what do ya want for nothing?")),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  EXPECT_EQ(ToBase64("foob"), "Zm9vYg==");
  EXPECT_EQ(FromBase64("Zm9vYg=="), "foob");
}

}  // namespace
}  // namespace weir
