#pragma once

#include "table/connection.h"

// A table's columns as records should have them. Each driver has types that it gives wrongly or as bytes.
namespace weir::table {

// The types that values must have to go into the table. Large text is what the database turns into a type of
// its own.
arrow::FieldVector ColumnsToWrite(Connection& connection, const TableName& table);
// The columns of a new table for records of this schema.
arrow::FieldVector ColumnsToCreate(const Address& address, const arrow::Schema& records);

// A query for some of a table's rows, and what turns its answer into the right values.
class Selection {
 public:
  // `rest` follows the table's name: a WHERE clause, or nothing.
  Selection(Connection& connection, const TableName& table, const std::string& rest);

  // `order` is an ORDER BY clause, or nothing.
  void Read(const std::string& order, const std::function<void(std::shared_ptr<arrow::Schema>)>& begin,
            const std::function<void(Batch)>& take);

 private:
  struct Column {
    std::string name;  // Quoted.
    std::string sql;
    std::shared_ptr<arrow::DataType> type;  // Null if it is as the driver gives it.
    std::string example;                    // SQLite: a literal of its type.
  };

  void FitToPostgres(const arrow::Schema& schema);
  void FitToDuckDb(const TableName& table);
  void FitToSqlite(const TableName& table);

  Connection& connection_;
  std::string from_;
  std::vector<Column> columns_;
};

}  // namespace weir::table
