#include "control/tables.h"

#include <gtest/gtest.h>

#include "base/hash.h"
#include "detect/baseline.h"
#include "support/temp_folder.h"
#include "support/test_database.h"

namespace weir::control {
namespace {

class LedgerTest : public ::testing::Test {
 protected:
  testing::TempFolder folder_;
  std::unique_ptr<store::Database> database_ = testing::OpenTestDatabase(folder_ / "db");
  Tables tables_{*database_};
};

TEST_F(LedgerTest, TellsApartChangesToFieldsWithVeryLongNames) {
  const std::string stem = "f" + ToHex(RandomBytes(5000));
  const detect::Finding first{.kind = detect::Kind::kFieldAdded, .field = FieldPath::Parse(stem + "a")};
  const detect::Finding second{.kind = detect::Kind::kFieldAdded, .field = FieldPath::Parse(stem + "b")};
  const int64_t id = tables_.findings.Add({.feed = "orders", .finding = first});
  tables_.findings.Add({.feed = "orders", .finding = second});
  EXPECT_EQ(tables_.findings.Latest("orders", first.Key()).value_or(StoredFinding()).id, id);
}

TEST_F(LedgerTest, EachSavedBaselineHasAVersionOfItsOwn) {
  EXPECT_EQ(tables_.feeds.BaselineVersion("orders"), 0);
  const int64_t first = tables_.feeds.SetBaseline("orders", {"one"}, nullptr);
  const int64_t second = tables_.feeds.SetBaseline("orders", {"two"}, nullptr);
  EXPECT_NE(first, second);
  EXPECT_EQ(tables_.feeds.BaselineVersion("orders"), second);
  EXPECT_EQ(tables_.feeds.Baseline("orders").feed_wide, "two");
}

TEST_F(LedgerTest, ASavedBaselineWritesTheFieldsThatChangedAndDropsThoseThatWent) {
  detect::SavedBaseline saved{"wide"};
  std::map<std::string, std::string> expected;
  for (int i = 0; i < 70; ++i) {
    saved.fields.push_back({std::to_string(i), "first"});
    expected[std::to_string(i)] = "not written again";
  }
  tables_.feeds.SetBaseline("orders", saved, nullptr);
  tables_.feeds.SetBaseline("returns", saved, nullptr);
  database_->Execute("UPDATE field_baselines SET saved = ?", {store::Blob{"not written again"}});

  saved.fields[3].bytes = expected["3"] = "second";
  saved.fields[69] = {"", expected[""] = "new"};
  expected.erase("69");
  tables_.feeds.SetBaseline("orders", saved, nullptr);
  std::map<std::string, std::string> stored;
  for (const auto& [name, bytes] : tables_.feeds.Baseline("orders").fields) stored[name] = bytes;
  EXPECT_EQ(stored, expected);
  EXPECT_EQ(tables_.feeds.Baseline("returns").fields.size(), 70);
}

TEST_F(LedgerTest, StoresTheBaselineOfFieldsWithVeryLongNames) {
  const std::string stem = "f" + ToHex(RandomBytes(1000));
  detect::Baseline baseline({});
  const std::string record = Json::Object({{stem + "a", 1}, {stem + "b", "two"}}).Dump();
  baseline.Inspect({.name = "a.jsonl"},
                   baseline.Measure(*record::OpenReader(StringSource(record), "a.jsonl")));
  tables_.feeds.SetBaseline("orders", baseline.Save(), nullptr);
  const Json loaded = detect::Baseline({}, tables_.feeds.Baseline("orders")).Describe();
  EXPECT_EQ(loaded["fields"].items().size(), 2);
  EXPECT_EQ(loaded, baseline.Describe());
}

}  // namespace
}  // namespace weir::control
