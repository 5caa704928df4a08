#include "store/copy_to_postgres.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "store/postgres_dialect.h"

namespace weir::store {
namespace {

constexpr int64_t kRowsCopiedAtOnce = 200;

// In digits only, so that nothing that was stored can be taken for SQL.
std::string PostgresLiteral(const Value& value) {
  if (value.is_null()) return "NULL";
  if (value.type() == Value::Type::kInteger) return std::to_string(value.integer());
  std::string bytes;
  EncodeForPostgres(value, bytes);
  const std::string blob = fmt::format("decode('{}', 'hex')", ToHex(bytes));
  return value.type() == Value::Type::kBlob ? blob : fmt::format("convert_from({}, 'UTF8')", blob);
}

int64_t CopyTableRows(Database& sqlite, Database& postgres, const std::string& table) {
  const std::string select =
      fmt::format("SELECT rowid, * FROM {} WHERE rowid > ? ORDER BY rowid LIMIT ?", table);
  int64_t copied = 0;
  for (int64_t after = INT64_MIN;;) {
    const std::vector<Row> rows = sqlite.Query(select, {after, kRowsCopiedAtOnce});
    if (rows.empty()) return copied;
    std::vector<std::string> tuples;
    for (const Row& row : rows) {
      std::vector<std::string> literals;
      for (size_t column = 1; column < row.size(); ++column) literals.push_back(PostgresLiteral(row[column]));
      tuples.push_back(Join(literals, ","));
    }
    postgres.ExecuteScript(fmt::format("INSERT INTO {} VALUES ({})", table, Join(tuples, "),(")));
    after = rows.back()[0].integer();
    copied += std::ssize(rows);
  }
}

}  // namespace

int64_t CopyToPostgres(Database& sqlite, Database& postgres) {
  int64_t rows = 0;
  postgres.Transaction([&] {
    if (!postgres.Query("SELECT 1 FROM format_versions").empty()) {
      Fail(ErrorCode::kRefused,
           "the PostgreSQL database has Weir's tables already, so nothing was moved. Name an empty database, "
           "and start no worker before the move");
    }
    for (const Row& object : sqlite.Query(
             "SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL ORDER BY type DESC, name")) {
      if (object[1].text() != "format_versions") postgres.ExecuteScript(object[2].text());
      if (object[0].text() == "table") rows += CopyTableRows(sqlite, postgres, object[1].text());
    }
  });
  return rows;
}

}  // namespace weir::store
