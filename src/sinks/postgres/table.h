#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "base/json.h"
#include "store/postgres_connection.h"

namespace weir::sinks {

struct PostgresTableOptions {
  std::string name;              // TABLE or SCHEMA.TABLE, spelt as in SQL.
  std::vector<std::string> key;  // Columns. With none, rows are only inserted.
  // A column that is not listed takes the field of its own name.
  std::vector<std::pair<std::string, FieldPath>> columns;
  std::string record_column;  // Takes the whole record as JSON.
};

// A user's table, and how records become its rows.
class PostgresTable {
 public:
  // Reads its columns. Throws if the table, or a column that the options name, does not exist.
  PostgresTable(store::PostgresConnection& connection, const PostgresTableOptions& options);

  const std::string& schema() const { return schema_; }  // Quoted.

  // Throws if one of these fields would reach no column.
  void RequireColumnsFor(std::span<const FieldPath> fields) const;
  // Within the caller's transaction. Of records with one key, the last wins. Returns how many there were.
  int64_t Load(const std::function<bool(Json&)>& next_record);
  // Has the server check rights and the key's index, and changes nothing.
  void Rehearse();

 private:
  struct Column {
    enum class Type { kText, kInteger, kJson, kArray, kOther };
    std::string name;
    std::string quoted;
    std::string sql_type;
    Type type = Type::kOther;
    bool has_default = false;
    bool is_key = false;
    std::optional<FieldPath> field;  // The root, for the whole record.
    bool seen = false;
  };

  Column& Named(const std::string& name);
  static const Json* ValueFor(const Column& column, const Json& record);
  static std::string CellText(const Column& column, const Json& value);
  void AppendRow(const Json& record, int64_t number, std::string& out);
  void CreateStaging();
  std::string InsertStatement() const;

  store::PostgresConnection& connection_;
  std::string schema_;
  std::string name_;  // Quoted, with its schema.
  std::vector<Column> columns_;
};

}  // namespace weir::sinks
