#include "control/ledger.h"

#include <gtest/gtest.h>

#include "base/hash.h"
#include "support/temp_folder.h"
#include "support/test_database.h"

namespace weir::control {
namespace {

class LedgerTest : public ::testing::Test {
 protected:
  testing::TempFolder folder_;
  std::unique_ptr<store::Database> database_ = testing::OpenTestDatabase(folder_ / "db");
  Ledger ledger_{*database_};
};

TEST_F(LedgerTest, TellsApartChangesToFieldsWithVeryLongNames) {
  const std::string stem = "f" + ToHex(RandomBytes(5000));
  const detect::Finding first{.kind = detect::Kind::kFieldAdded, .field = FieldPath::Parse(stem + "a")};
  const detect::Finding second{.kind = detect::Kind::kFieldAdded, .field = FieldPath::Parse(stem + "b")};
  const int64_t id = ledger_.findings.Add({.feed = "orders", .finding = first});
  ledger_.findings.Add({.feed = "orders", .finding = second});
  EXPECT_EQ(ledger_.findings.Latest("orders", first.Key()).value_or(StoredFinding()).id, id);
}

TEST_F(LedgerTest, EachSavedBaselineHasAVersionOfItsOwn) {
  EXPECT_EQ(ledger_.feeds.BaselineVersion("orders"), 0);
  const int64_t first = ledger_.feeds.SetBaseline("orders", "one", nullptr);
  const int64_t second = ledger_.feeds.SetBaseline("orders", "two", nullptr);
  EXPECT_NE(first, second);
  EXPECT_EQ(ledger_.feeds.BaselineVersion("orders"), second);
  EXPECT_EQ(ledger_.feeds.Baseline("orders"), "two");
}

}  // namespace
}  // namespace weir::control
