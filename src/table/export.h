#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "record/batch_files.h"
#include "table/address.h"

// A table's rows as the files that the rest of Weir reads. Nothing here changes the database.
namespace weir::table {

struct Query {
  Address address;
  std::string table;
  // If set, rows come in its order, and those without a value in it are left out.
  std::string column;
  // Bounds on that column, each a whole number, a date or a time.
  std::string from;
  std::string before;
  std::string time;                 // Orders and dates the rows instead.
  std::optional<Duration> timeout;  // PostgreSQL's.
  const std::atomic<bool>* cancel = nullptr;
};

struct Exported {
  std::string column;    // As the table spells it.
  int64_t left_out = 0;  // The rows that have no value in it.
  std::vector<record::BatchFile> files;
  std::string last_start;  // By day: the time of the last file's first row.
};

Exported ExportParquet(const Query& query, ByteSink& out);

// One Arrow file for the table, or with `by_day` one for each day of the query's column. They lie in
// `scratch` while any of them is kept. Throws Error(kNotFound) if there is no row.
Exported ExportFiles(const Query& query, bool by_day, const std::string& scratch);

// The names of its columns. Throws if the table, or the query's column, cannot be read.
std::vector<std::string> ColumnNames(const Query& query);
// The database's only table. If it has more, this throws and lists them.
std::string OnlyTable(const Address& address);

}  // namespace weir::table
