#include "base/garbling.h"

#include <gtest/gtest.h>

namespace weir {
namespace {

TEST(Garbling, IsFoundAndUndone) {
  for (const auto& [garbled, sound] :
       {std::pair{"KÃ¶ln", "Köln"}, {"itâ€™s 5 â‚¬", "it’s 5 €"}, {"ÐœÐ¸Ñ€", "Мир"}, {"ðŸ˜€", "😀"}}) {
    EXPECT_TRUE(IsGarbled(garbled)) << garbled;
    EXPECT_EQ(Ungarble(garbled), sound);
  }
}

TEST(Garbling, LeavesSoundText) {
  for (const char* text : {"Köln", "SÃO PAULO", "“CAFÉ”", "groß…", "Москва", "東京"})
    EXPECT_FALSE(IsGarbled(text)) << text;
  EXPECT_EQ(Ungarble("plain"), "plain");
}

TEST(Garbling, CannotUndoWhatIsLostOrMixed) {
  EXPECT_TRUE(IsGarbled("K\uFFFDln"));
  EXPECT_EQ(Ungarble("K\uFFFDln"), std::nullopt);
  EXPECT_EQ(Ungarble("KÃ¶ln or Zürich"), std::nullopt);
  EXPECT_EQ(Ungarble("cut Ã"), std::nullopt);
}

}  // namespace
}  // namespace weir
