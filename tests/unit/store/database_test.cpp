#include "store/database.h"

#include <gmock/gmock.h>

#include <future>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "store/postgres_connection.h"
#include "support/temp_folder.h"
#include "support/test_database.h"

namespace weir::store {
namespace {

TEST(Database, AFailedTransactionLeavesNothing) {
  const testing::TempFolder folder;
  const auto database = testing::OpenTestDatabase(folder / "db");
  Migrate(*database, "test", {"CREATE TABLE t (a TEXT)"});
  const auto work = [&] {
    database->Transaction([&] { database->Execute("INSERT INTO t VALUES (?)", {"x"}); });
    Fail(ErrorCode::kIo, "no");
  };
  EXPECT_THROW(database->Transaction(work), Error);
  EXPECT_EQ(database->QueryValue("SELECT count(*) FROM t").integer(), 0);
}

TEST(Database, ALockKeepsOutOtherThreadsButNotItsHolder) {
  const testing::TempFolder folder;
  const auto database = OpenSqlite({.path = folder / "db"});
  Lock& lock = database->NamedLock("one");
  int count = 0;
  const auto work = [&] {
    for (int i = 0; i < 200; ++i) {
      const std::scoped_lock outer(lock);
      const int before = count;
      EXPECT_TRUE(std::unique_lock(lock, std::try_to_lock).owns_lock());
      if (i == 0) std::thread([&] { EXPECT_FALSE(lock.try_lock()); }).join();
      std::this_thread::yield();
      count = before + 1;
    }
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(count, 400);
  EXPECT_TRUE(std::unique_lock(lock, std::try_to_lock).owns_lock());
}

TEST(Database, MigratesForwardAndRefusesANewerFormat) {
  const testing::TempFolder folder;
  const auto database = testing::OpenTestDatabase(folder / "db");
  const std::string first = "CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('kept')";
  Migrate(*database, "test", {first});
  Migrate(*database, "test", {first, "ALTER TABLE t ADD COLUMN b TEXT"});
  EXPECT_EQ(database->QueryValue("SELECT a FROM t WHERE b IS NULL").text(), "kept");
  EXPECT_THAT([&] { Migrate(*database, "test", {first}); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("newer Weir")));
}

TEST(Database, AMigrationThatFailsHalfWayChangesNothing) {
  const testing::TempFolder folder;
  const auto database = testing::OpenTestDatabase(folder / "db");
  const std::string first = "CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('old')";
  const auto rewrite = [](Database& at) { at.Execute("UPDATE t SET a = a || ', new'"); };
  Migrate(*database, "test", {first});
  EXPECT_THROW(Migrate(*database, "test", {first, rewrite, "DROP TABLE missing"}), Error);
  EXPECT_EQ(database->QueryValue("SELECT a FROM t").text(), "old");
  for (int run = 0; run < 2; ++run) Migrate(*database, "test", {first, rewrite});
  EXPECT_EQ(database->QueryValue("SELECT a FROM t").text(), "old, new");
}

TEST(Database, GivesBackAnyTextAndBlob) {
  using std::string_literals::operator""s;
  const testing::TempFolder folder;
  const auto database = testing::OpenTestDatabase(folder / "db");
  Migrate(*database, "test", {"CREATE TABLE t (a TEXT PRIMARY KEY, b BLOB)"});
  for (const std::string& bytes :
       {""s, "a\0b"s, "\xff\xc3"s, "\xed\xa0\x80"s, "\x01"s + "00", "\0"s, "é'?\\x41"s}) {
    database->Execute("INSERT INTO t VALUES (?, ?)", {bytes, Blob{bytes}});
    const Row row = database->Query("SELECT a, b FROM t WHERE a = ?", {bytes}).at(0);
    EXPECT_EQ(row[0].type(), Value::Type::kText);
    EXPECT_EQ(row[0].text(), bytes);
    EXPECT_EQ(row[1].type(), Value::Type::kBlob);
    EXPECT_EQ(row[1].text(), bytes);
  }
}

TEST(Database, KeepsAndSumsWideIntegers) {
  const testing::TempFolder folder;
  const auto database = testing::OpenTestDatabase(folder / "db");
  Migrate(*database, "test", {"CREATE TABLE t (n INTEGER)"});
  EXPECT_TRUE(database->QueryValue("SELECT sum(n) FROM t").is_null());
  database->Execute("INSERT INTO t VALUES (?)", {nullptr});
  for (const int64_t number : {int64_t{0}, int64_t{-7}, int64_t{100'000'000}, INT64_MAX, INT64_MIN}) {
    EXPECT_EQ(database->Execute("UPDATE t SET n = ?", {number}), 1);
    const Row row = database->Query("SELECT max(n), sum(n), count(*), '?' FROM t").at(0);
    EXPECT_EQ(row[0].integer(), number);
    EXPECT_EQ(row[1].integer(), number);
    EXPECT_EQ(row[2].integer(), 1);
    EXPECT_EQ(row[3].text(), "?");
  }
}

TEST(Database, SortsTextByItsBytes) {
  const testing::TempFolder folder;
  const auto database = testing::OpenTestDatabase(folder / "db");
  Migrate(*database, "test",
          {"CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('ab'), ('é'), ('a_c'), ('B'), ('z')"});
  std::string sorted;
  for (const Row& row : database->Query("SELECT a FROM t ORDER BY a")) sorted += row[0].text() + " ";
  EXPECT_EQ(sorted, "B a_c ab z é ");
}

TEST(Database, WritersTakeTurnsFromTheirMigrationOn) {
  const testing::TempFolder folder;
  const auto database = testing::OpenTestDatabase(folder / "db");
  const auto write = [&] {
    const auto own = testing::OpenTestDatabase(folder / "db");
    Migrate(*own, "test", {"CREATE TABLE t (id INTEGER PRIMARY KEY)"});
    for (int i = 0; i < 20; ++i) {
      own->Execute("INSERT INTO t SELECT coalesce(max(id), 0) + 1 FROM t");
      own->Transaction([&] {
        own->Execute("INSERT INTO t VALUES (?)", {own->QueryValue("SELECT max(id) FROM t").integer() + 1});
      });
    }
  };
  std::vector<std::future<void>> writers(4);
  for (std::future<void>& writer : writers) writer = std::async(std::launch::async, write);
  for (std::future<void>& writer : writers) writer.get();
  EXPECT_EQ(database->QueryValue("SELECT count(*) FROM t").integer(), 160);
}

TEST(Database, ALockKeepsOutOtherThreadsUntilItsLastUnlock) {
  const testing::TempFolder folder;
  const auto database = testing::OpenTestDatabase(folder / "db");
  const auto is_free = [&](const std::string& name) {
    return std::async(
               std::launch::async,
               [&] { return std::unique_lock(database->NamedLock(name), std::try_to_lock).owns_lock(); })
        .get();
  };
  std::unique_lock outer(database->NamedLock("a"));
  std::unique_lock(database->NamedLock("a"), std::try_to_lock).unlock();
  EXPECT_FALSE(is_free("a"));
  EXPECT_TRUE(is_free("b"));
  outer.unlock();
  EXPECT_TRUE(is_free("a"));
}

// Two workers' views of one database.
class SharedDatabase : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!ours_->shared()) GTEST_SKIP() << "needs PostgreSQL; `make test-cluster` runs it";
    Migrate(*ours_, "test", {"CREATE TABLE t (id INTEGER PRIMARY KEY)"});
  }

  void EndSession(const Value& process) {
    theirs_->Query("SELECT pg_terminate_backend(CAST(? AS int), 60000)", {process});
  }

  testing::TempFolder folder_;
  std::unique_ptr<Database> ours_ = testing::OpenTestDatabase(folder_ / "db");
  std::unique_ptr<Database> theirs_ = testing::OpenTestDatabase(folder_ / "db");
};

TEST_F(SharedDatabase, WhoeverLosesALockCanDoNothingUntilItUnlocks) {
  std::unique_lock held(ours_->NamedLock("a"));
  EXPECT_FALSE(theirs_->NamedLock("a").try_lock());
  EndSession(ours_->QueryValue("SELECT pg_backend_pid()"));
  const std::scoped_lock taken_over(theirs_->NamedLock("a"));
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THROW(ours_->Execute("INSERT INTO t VALUES (1)"), Error);
    EXPECT_THROW(ours_->Query("SELECT id FROM t"), Error);
  }
  held.unlock();
  EXPECT_EQ(ours_->Execute("INSERT INTO t VALUES (1)"), 1);
}

TEST_F(SharedDatabase, AnIdleSessionThatWasEndedIsReplacedUnnoticed) {
  EndSession(ours_->QueryValue("SELECT pg_backend_pid()"));
  EXPECT_EQ(ours_->Execute("INSERT INTO t VALUES (1)"), 1);
}

TEST_F(SharedDatabase, ACommitWithoutAnAnswerIsAnError) {
  const auto work = [&] {
    ours_->Execute("INSERT INTO t VALUES (1)");
    EndSession(ours_->QueryValue("SELECT pg_backend_pid()"));
  };
  EXPECT_THAT([&] { ours_->Transaction(work); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("may or may not")));
  EXPECT_TRUE(ours_->Query("SELECT id FROM t").empty());
}

TEST_F(SharedDatabase, AFailedStatementIsNotHiddenByTheCommit) {
  const auto work = [&] {
    ours_->Execute("INSERT INTO t VALUES (1)");
    EXPECT_THROW(ours_->Execute("INSERT INTO t VALUES (1)"), Error);
  };
  EXPECT_THAT([&] { ours_->Transaction(work); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("undone")));
}

TEST_F(SharedDatabase, InstallationsInOtherSchemasShareNoLocks) {
  const auto neighbour = testing::OpenTestDatabase(folder_ / "another");
  const std::scoped_lock held(ours_->NamedLock("a"));
  EXPECT_TRUE(std::unique_lock(neighbour->NamedLock("a"), std::try_to_lock).owns_lock());
}

TEST(PostgresAddress, IsRefusedWhenEmpty) { EXPECT_THROW(CheckPostgresAddress(" "), Error); }

}  // namespace
}  // namespace weir::store
