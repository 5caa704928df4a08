#include "table/export.h"

#include <algorithm>

#include "base/files.h"
#include "base/temporary_file.h"
#include "base/text.h"
#include "profile/profiler.h"
#include "record/arrow_cells.h"
#include "record/arrow_output.h"
#include "record/arrow_status.h"
#include "table/columns.h"

namespace weir::table {
namespace {

using Schema = std::shared_ptr<arrow::Schema>;

// As the table spells it. In SQLite a quoted name that is no column would be taken for text.
std::string FindColumn(const arrow::Schema& schema, const Query& query, const std::string& column) {
  const std::vector<std::string> names = schema.field_names();
  if (column.empty() || std::ranges::count(names, column) != 0) return column;
  const auto found = std::ranges::find(names, ToLower(column), ToLower);
  if (found != names.end()) return *found;
  Fail(ErrorCode::kNotFound, "the table {} has no column '{}'; it has {}", Printable(query.table),
       Printable(column), Printable(Shorten(ListInWords(names), 300)));
}

std::string Literal(const std::string& bound) {
  WEIR_CHECK(bound.find_first_not_of("0123456789-+:. TZUCtz") == std::string::npos);
  return ParseInt(bound) ? bound : "'" + bound + "'";
}

Exported Read(const Query& query, const std::function<void(Schema, const std::string& time)>& begin,
              const std::function<void(Batch)>& take) {
  Connection connection(query.address, Connection::Access::kRead);
  const TableName table(query.address, query.table);
  // Selection looks at the rows before it reads them, so they must stay the same.
  if (query.address.kind == Address::Kind::kSqlite) connection.Execute("BEGIN");
  if (query.address.kind == Address::Kind::kPostgres) {
    connection.Execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
    if (query.timeout)
      connection.Execute(fmt::format("SET LOCAL statement_timeout = {}", query.timeout->count()));
  }
  const Schema declared = connection.SchemaOf(table);
  Exported exported{.column = FindColumn(*declared, query, query.column)};
  const std::string time = query.time.empty() ? exported.column : FindColumn(*declared, query, query.time);
  const std::string order =
      time.empty() ? "" : fmt::format("ORDER BY {}.{}", table.table, QuoteName(query.address, time));
  std::string where;
  if (!exported.column.empty()) {
    const std::string column = QuoteName(query.address, exported.column);
    where = fmt::format("WHERE {} IS NOT NULL", column);
    if (!query.from.empty()) where += fmt::format(" AND {} >= {}", column, Literal(query.from));
    if (!query.before.empty()) where += fmt::format(" AND {} < {}", column, Literal(query.before));
    const std::string count = fmt::format("SELECT count(*) FROM {} WHERE {} IS NULL", table.sql(), column);
    exported.left_out = ParseInt(connection.Ask(count).at(0).at(0)).value_or(0);
  }
  Selection(connection, table, where)
      .Read(
          order, [&](Schema schema) { begin(std::move(schema), time); },
          [&](Batch batch) {
            if (query.cancel != nullptr && query.cancel->load())
              Fail(ErrorCode::kUnavailable, "Weir is stopping");
            take(std::move(batch));
          });
  return exported;
}

// Writes rows that come in the order of their times into a file for each day.
class DailyFiles {
 public:
  DailyFiles(std::string table, const std::string& scratch)
      : table_(std::move(table)), spool_(std::make_shared<TemporaryFile>(scratch)) {}

  void SplitBy(int column) { column_ = column; }

  // A row without a time, or whose day has been, goes with the row before it.
  void Add(const Batch& batch) {
    if (!output_) Begin(batch->schema());
    int64_t start = 0;
    if (column_ >= 0) times_.SetBatch(*record::Must(batch->SelectColumns({column_})));
    record::Record record;
    for (int64_t row = 0; column_ >= 0 && row < batch->num_rows(); ++row) {
      times_.Read(row, record);
      const std::optional<int64_t> day =
          record.cells.empty() ? std::nullopt : profile::DayOf(record.cells[0]);
      if (day <= day_) continue;
      if (day_) {
        if (row > start) output_->Write(batch->Slice(start, row - start));
        End();
        Begin(batch->schema());
        start = row;
      }
      day_ = day;
      exported_.last_start = record.cells[0].text;
    }
    output_->Write(batch->Slice(start));
  }

  Exported Finish() {
    if (output_) End();
    return std::move(exported_);
  }

 private:
  void Begin(const Schema& schema) {
    start_ = spool_->size();
    output_ =
        record::OpenArrowOutput(*spool_, {.format = record::Format::kArrow, .arrow_stream = true}, schema);
  }

  void End() {
    output_->Finish();
    record::BatchFile& file = exported_.files.emplace_back(record::BatchFile{table_, table_});
    file.download = [spool = spool_, start = start_, end = spool_->size()] {
      return spool->Open(start, end);
    };
    if (!day_) return;
    file.date = Time(std::chrono::days(*day_));
    file.name += "-" + FormatDate(*file.date);
  }

  std::string table_;
  std::shared_ptr<TemporaryFile> spool_;
  int column_ = -1;
  record::FieldTable fields_;
  record::ArrowCells times_{fields_};
  std::optional<int64_t> day_;
  uint64_t start_ = 0;
  std::unique_ptr<record::ArrowOutput> output_;
  Exported exported_;
};

}  // namespace

Exported ExportParquet(const Query& query, ByteSink& out) {
  std::unique_ptr<record::ArrowOutput> output;
  Exported exported = Read(
      query,
      [&](const Schema& schema, const std::string& /*time*/) {
        output = record::OpenArrowOutput(out, {.format = record::Format::kParquet}, schema);
      },
      [&](Batch batch) { output->Write(std::move(batch)); });
  output->Finish();
  return exported;
}

Exported ExportFiles(const Query& query, bool by_day, const std::string& scratch) {
  DailyFiles days(query.table, scratch);
  const Exported read = Read(
      query,
      [&](const Schema& schema, const std::string& time) {
        if (by_day) days.SplitBy(schema->GetFieldIndex(time));
      },
      [&](const Batch& batch) { days.Add(batch); });
  Exported exported = days.Finish();
  exported.column = read.column;
  exported.left_out = read.left_out;
  if (exported.files.empty()) {
    const std::string bound = query.before.empty() ? " from " + query.from : " before " + query.before;
    Fail(ErrorCode::kNotFound, "the table {} has no rows{}", Printable(query.table),
         query.from.empty() && query.before.empty() ? "" : bound);
  }
  return exported;
}

std::vector<std::string> ColumnNames(const Query& query) {
  Connection connection(query.address, Connection::Access::kRead);
  const Schema schema = connection.SchemaOf(TableName(query.address, query.table));
  FindColumn(*schema, query, query.column);
  return schema->field_names();
}

std::string OnlyTable(const Address& address) {
  const char* const sql =
      address.kind == Address::Kind::kSqlite
          ? "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"
          : "SELECT CASE WHEN table_schema = current_schema() THEN '' ELSE table_schema || '.' END || "
            "CASE WHEN table_name = lower(table_name) THEN table_name ELSE '\"' || table_name || '\"' END "
            "FROM "
            "information_schema.tables WHERE lower(table_schema) NOT IN ('information_schema', 'pg_catalog')";
  std::vector<std::string> names;
  for (const auto& row :
       Connection(address, Connection::Access::kRead).Ask(sql + std::string(" ORDER BY 1 LIMIT 20")))
    names.push_back(row.at(0));
  std::erase_if(names, [](const std::string& name) {
    return BaseName(ReplaceAll(name, ".", "/")).starts_with("weir_");
  });
  if (names.size() == 1) return names[0];
  if (names.empty()) Fail(ErrorCode::kNotFound, "{} has no table", address.label());
  Fail(ErrorCode::kInvalid, "name a table with --table; {} has {}", address.label(),
       Printable(ListInWords(names)));
}

}  // namespace weir::table
