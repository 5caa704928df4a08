#include "store/database.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "support/temp_folder.h"

namespace weir::store {
namespace {

TEST(Database, AFailedTransactionLeavesNothing) {
  const testing::TempFolder folder;
  const auto database = OpenSqlite({.path = folder / "db"});
  Migrate(*database, "test", {"CREATE TABLE t (a TEXT)"});
  const auto work = [&] {
    database->Transaction([&] { database->Execute("INSERT INTO t VALUES (?)", {"x"}); });
    Fail(ErrorCode::kIo, "no");
  };
  EXPECT_THROW(database->Transaction(work), Error);
  EXPECT_EQ(database->QueryValue("SELECT count(*) FROM t").integer(), 0);
}

TEST(Database, MigratesForwardAndRefusesANewerFormat) {
  const testing::TempFolder folder;
  const auto database = OpenSqlite({.path = folder / "db"});
  const std::string first = "CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('kept')";
  Migrate(*database, "test", {first});
  Migrate(*database, "test", {first, "ALTER TABLE t ADD COLUMN b TEXT"});
  EXPECT_EQ(database->QueryValue("SELECT a FROM t WHERE b IS NULL").text(), "kept");
  EXPECT_THAT([&] { Migrate(*database, "test", {first}); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("newer Weir")));
}

}  // namespace
}  // namespace weir::store
