#include <sqlite3.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "store/database.h"
#include "store/format_versions.h"

namespace weir::store {
namespace {

constexpr int kBusyMillis = 30'000;

struct SqliteRelease {
  void operator()(sqlite3* connection) const { sqlite3_close(connection); }
  void operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }
};

struct SqliteReset {
  void operator()(sqlite3_stmt* statement) const { sqlite3_reset(statement); }
};

Value ReadColumn(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return nullptr;
  if (type == SQLITE_INTEGER) return sqlite3_column_int64(statement, column);
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement, column));
  const std::string_view bytes(data, sqlite3_column_bytes(statement, column));
  return type == SQLITE_BLOB ? Value(Blob{bytes}) : Value(bytes);
}

int BindValue(sqlite3_stmt* statement, int index, const Value& value) {
  const std::string& text = value.text();
  switch (value.type()) {
    case Value::Type::kInteger:
      return sqlite3_bind_int64(statement, index, value.integer());
    case Value::Type::kText:
      return sqlite3_bind_text64(statement, index, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
    case Value::Type::kBlob:
      return sqlite3_bind_blob64(statement, index, text.data(), text.size(), SQLITE_STATIC);
    case Value::Type::kNull:
      break;
  }
  return sqlite3_bind_null(statement, index);
}

// The lock on the state folder keeps other processes out already.
// Threads take turns in the order they came, so that a busy feed's inspection cannot starve delivery.
class ThreadLock final : public Lock {
 public:
  void lock() override {
    std::unique_lock guard(mutex_);
    if (owner_ != std::this_thread::get_id()) {
      const uint64_t ticket = issued_++;
      turn_ended_.wait(guard, [&] { return serving_ == ticket; });
    }
    Enter();
  }

  bool try_lock() override {
    const std::scoped_lock guard(mutex_);
    if (owner_ != std::this_thread::get_id()) {
      if (serving_ != issued_) return false;
      ++issued_;
    }
    Enter();
    return true;
  }

  void unlock() override {
    const std::scoped_lock guard(mutex_);
    if (--depth_ > 0) return;
    owner_ = {};
    ++serving_;
    turn_ended_.notify_all();
  }

 private:
  void Enter() {
    owner_ = std::this_thread::get_id();
    ++depth_;
  }

  std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::thread::id owner_;
  int depth_ = 0;
  uint64_t issued_ = 0;
  uint64_t serving_ = 0;
};

class Sqlite final : public Database {
 public:
  explicit Sqlite(const SqliteOptions& options) : path_(options.path) {
    sqlite3* connection = nullptr;
    const int result = sqlite3_open_v2(path_.c_str(), &connection,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                                       options.vfs.empty() ? nullptr : options.vfs.c_str());
    connection_.reset(connection);
    Check(result);
    sqlite3_busy_timeout(connection, kBusyMillis);
    // With less than FULL, a power cut can undo a commit. Deleted rows may have held feed values.
    ExecuteScript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY; "
        "PRAGMA secure_delete = ON");
    ExecuteScript(kFormatVersionsTable);
  }

  std::vector<Row> Query(std::string_view sql, Parameters parameters) override {
    const std::scoped_lock lock(mutex_);
    const std::unique_ptr<sqlite3_stmt, SqliteReset> statement(Prepared(sql));
    WEIR_CHECK(sqlite3_bind_parameter_count(statement.get()) == static_cast<int>(parameters.size()));
    int index = 0;
    for (const Value& value : parameters) Check(BindValue(statement.get(), ++index, value));

    std::vector<Row> rows;
    for (int result = sqlite3_step(statement.get()); result != SQLITE_DONE;
         result = sqlite3_step(statement.get())) {
      if (result != SQLITE_ROW) Check(result);
      Row& row = rows.emplace_back(sqlite3_column_count(statement.get()));
      for (size_t column = 0; column < row.size(); ++column) {
        row[column] = ReadColumn(statement.get(), static_cast<int>(column));
      }
    }
    return rows;
  }

  int64_t Execute(std::string_view sql, Parameters parameters) override {
    const std::scoped_lock lock(mutex_);
    Query(sql, parameters);
    return sqlite3_changes64(connection_.get());
  }

  void ExecuteScript(const std::string& statements) override {
    const std::scoped_lock lock(mutex_);
    Check(sqlite3_exec(connection_.get(), statements.c_str(), nullptr, nullptr, nullptr));
  }

  void Transaction(const std::function<void()>& work) override {
    const std::scoped_lock lock(mutex_);
    if (in_transaction_) return work();
    RollBackIfOpen();
    Execute("BEGIN IMMEDIATE", {});
    in_transaction_ = true;
    try {
      work();
      Execute("COMMIT", {});
      in_transaction_ = false;
    } catch (...) {
      in_transaction_ = false;
      RollBackIfOpen();
      throw;
    }
  }

  Lock& NamedLock(const std::string& name) override {
    const std::scoped_lock lock(locks_mutex_);
    return locks_[name];
  }

  bool shared() const override { return false; }

 private:
  // SQLite ends a transaction by itself after some failures.
  void RollBackIfOpen() {
    if (sqlite3_get_autocommit(connection_.get()) == 0) {
      sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    }
  }

  sqlite3_stmt* Prepared(std::string_view sql) {
    if (in_transaction_ && sqlite3_get_autocommit(connection_.get()) != 0) {
      Fail(ErrorCode::kIo, "{}: a transaction was undone by an earlier failure", path_);
    }
    if (const auto found = statements_.find(sql); found != statements_.end()) return found->second.get();
    sqlite3_stmt* statement = nullptr;
    Check(
        sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
    statements_.emplace(sql, statement);
    return statement;
  }

  void Check(int result) const {
    if (result == SQLITE_OK) return;
    const char* cause = sqlite3_errmsg(connection_.get());
    switch (result & 0xFF) {
      case SQLITE_BUSY:
        Fail(ErrorCode::kBusy, "{} is in use by another process; try again", path_);
      case SQLITE_FULL:
        Fail(ErrorCode::kIo,
             "cannot write {}: the disk is full. Nothing acknowledged is lost: free some space and try again",
             path_);
      case SQLITE_CORRUPT:
      case SQLITE_NOTADB:
        Fail(ErrorCode::kCorrupt, "{} is damaged ({}); restore the state folder from a backup", path_, cause);
      default:
        Fail(ErrorCode::kIo, "cannot use {}: {}", path_, cause);
    }
  }

  std::string path_;
  std::recursive_mutex mutex_;
  bool in_transaction_ = false;
  std::mutex locks_mutex_;
  std::map<std::string, ThreadLock> locks_;
  std::unique_ptr<sqlite3, SqliteRelease> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, SqliteRelease>, std::less<>> statements_;
};

}  // namespace

std::unique_ptr<Database> OpenSqlite(const SqliteOptions& options) {
  return std::make_unique<Sqlite>(options);
}

void CheckpointSqlite(Database& sqlite) { sqlite.Query("PRAGMA wal_checkpoint(PASSIVE)"); }

bool EmptyWriteAheadLog(Database& sqlite) {
  return sqlite.QueryValue("PRAGMA wal_checkpoint(TRUNCATE)").integer() == 0;
}

void CopySqliteTo(Database& sqlite, const std::string& path) { sqlite.Execute("VACUUM INTO ?", {path}); }

}  // namespace weir::store
