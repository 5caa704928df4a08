#include <gtest/gtest.h>

#include "detect/baseline.h"
#include "repair/proof/recheck.h"

namespace weir::repair {
namespace {

// Whether a recheck takes the effects of a `map` on one CSV value, when the field's history is `learned`.
bool TakesEffectsOn(const std::string& learned, const std::string& value) {
  detect::Baseline baseline({});
  baseline.Learn({.name = "old.csv"}, baseline.Measure(*record::OpenReader(
                                          StringSource("id,code\n1," + learned + "\n"), "old.csv")));
  const std::vector<Repair> repairs = {
      Repair::Parse("steps: [{map: {field: code, values: {x: y}}}]", "repair.yaml", nullptr)};
  Effects effects({}, repairs);
  const Row before{.value = Json::Object({{"code", value}}), .from_csv = true};
  const Row after{.value = Json::Object({{"code", "y"}}), .from_csv = true};
  effects.Add(before, after, 1);
  Recheck recheck({.memory = baseline.memory()}, repairs, {});
  const bool taken = recheck.Take(std::move(effects));
  EXPECT_EQ(recheck.touched(), taken);
  return taken;
}

TEST(Effects, AreTakenUnlessTheyTookAWordForANull) {
  EXPECT_TRUE(TakesEffectsOn("DE", "x"));
  EXPECT_TRUE(TakesEffectsOn("7", "NA"));
  EXPECT_FALSE(TakesEffectsOn("DE", "NA"));
}

}  // namespace
}  // namespace weir::repair
