#include "expr/statement.h"

#include <sqlite3.h>

#include "base/error.h"
#include "expr/sql_functions.h"

namespace weir::expr {

Statement::Statement(const std::string& expression)
    : database_(nullptr, sqlite3_close), statement_(nullptr, sqlite3_finalize) {
  constexpr int kMaxTextBytes = 64 << 20;
  sqlite3* database = nullptr;
  const int status =
      sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(database);
  if (status != SQLITE_OK) Fail(ErrorCode::kUnavailable, "cannot start SQLite: {}", sqlite3_errstr(status));
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, kMaxTextBytes);
  RegisterSqlFunctions(database);

  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(database, ("select " + expression).c_str(), -1, &statement, nullptr) != SQLITE_OK) {
    Fail(ErrorCode::kInvalid, "{}", sqlite3_errmsg(database));
  }
  statement_.reset(statement);
}

void Statement::Rewind() {
  if (running_) sqlite3_reset(statement_.get());
  running_ = false;
}

void Statement::Bind(size_t index, const Value& value) {
  Rewind();
  sqlite3_stmt* statement = statement_.get();
  const int slot = static_cast<int>(index) + 1;
  int status = SQLITE_OK;
  switch (value.type) {
    case Value::Type::kNull:
      status = sqlite3_bind_null(statement, slot);
      break;
    case Value::Type::kInteger:
      status = sqlite3_bind_int64(statement, slot, value.integer);
      break;
    case Value::Type::kReal:
      status = sqlite3_bind_double(statement, slot, value.real);
      break;
    case Value::Type::kText:
      status = sqlite3_bind_text64(statement, slot, value.text.data(), value.text.size(), SQLITE_STATIC,
                                   SQLITE_UTF8);
      break;
  }
  if (status != SQLITE_OK) Fail(ErrorCode::kInvalid, "{}", sqlite3_errstr(status));
}

Value Statement::Run() {
  Rewind();
  running_ = true;
  if (sqlite3_step(statement_.get()) != SQLITE_ROW) {
    Fail(ErrorCode::kInvalid, "{}", sqlite3_errmsg(database_.get()));
  }
  return FromSqlite(sqlite3_column_value(statement_.get(), 0));
}

}  // namespace weir::expr
