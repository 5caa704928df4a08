#include "table/loader.h"

#include "base/text.h"
#include "record/arrow_meaning.h"
#include "record/arrow_output.h"
#include "record/arrow_rows.h"
#include "record/arrow_status.h"
#include "table/columns.h"

namespace weir::table {
namespace {

constexpr const char* kStaging = "weir_staging";
constexpr const char* kOrder = "weir_order";

Takes WhatItTakes(const arrow::DataType& type) {
  if (type.id() == arrow::Type::STRING || record::MeaningOf(type) == record::Meaning::kJson)
    return Takes::kText;
  if (arrow::is_binary(type.id()) || type.id() == arrow::Type::BINARY_VIEW) return Takes::kBytes;
  if (arrow::is_time(type.id())) return Takes::kTimeOfDay;
  return type.id() == arrow::Type::TIMESTAMP ? Takes::kTimestamp : Takes::kAny;
}

}  // namespace

struct Loader::State {
  State(const Address& address, Connection::Access access) : connection(address, access) {}

  std::string Quoted(const std::vector<std::string>& names) const {
    std::vector<std::string> quoted;
    quoted.reserve(names.size());
    for (const std::string& name : names) quoted.push_back(QuoteName(connection.address(), name));
    return Join(quoted, ", ");
  }

  Connection connection;
  std::string table;
  arrow::FieldVector columns;
};

Loader::Loader(const Address& address, Mode mode)
    : state_(std::make_unique<State>(
          address, mode == Mode::kWrite ? Connection::Access::kWrite : Connection::Access::kRead)) {}

Loader::~Loader() = default;

bool Loader::Has(const TableName& table) {
  try {
    return state_->connection.SchemaOf(table) != nullptr;
  } catch (const Error&) {
    return false;  // Drivers say it in many ways. Any other cause will stop Create too.
  }
}

std::vector<TargetColumn> Loader::Describe(const TableName& table) {
  state_->table = table.sql();
  state_->columns = ColumnsToWrite(state_->connection, table);
  std::vector<TargetColumn> columns;
  for (const auto& field : state_->columns) columns.push_back({field->name(), WhatItTakes(*field->type())});
  return columns;
}

// The driver knows which of its database's types stands for each of Arrow's.
void Loader::Create(const TableName& table, const record::BinarySchema& records) {
  Connection& connection = state_->connection;
  const auto schema = arrow::schema(ColumnsToCreate(connection.address(), *records.columns));
  connection.Stage(kStaging, record::Must(arrow::RecordBatch::MakeEmpty(schema)));
  if (!table.schema.empty() && connection.address().kind != Address::Kind::kSqlite)
    Execute("CREATE SCHEMA IF NOT EXISTS " + table.schema);
  Execute(fmt::format("CREATE TABLE IF NOT EXISTS {} AS SELECT * FROM {}", table.sql(),
                      state_->Quoted({kStaging})));
}

void Loader::Stage(const std::function<bool(std::vector<const Json*>&)>& next_row) {
  arrow::FieldVector fields = state_->columns;
  fields.push_back(arrow::field(kOrder, arrow::int64()));
  record::ArrowRows rows(arrow::schema(fields),
                         {.drops_extra = true, .text_takes_all = true, .converts = true});
  state_->connection.Stage(kStaging, rows.Take());
  int64_t count = 0;
  for (std::vector<const Json*> row; next_row(row);) {
    const Json order = ++count;
    row.push_back(&order);
    try {
      rows.Add(row);
    } catch (const Error& error) {
      Fail(ErrorCode::kInvalid, "record {} does not fit the table {}: {}. Change that column's type", count,
           state_->table, error.what());
    }
    if (rows.bytes() >= record::kGroupBytes) state_->connection.Append(kStaging, rows.Take());
  }
  if (rows.rows() > 0) state_->connection.Append(kStaging, rows.Take());
}

void Loader::Insert(const std::vector<std::string>& columns, const std::vector<std::string>& key) {
  const std::string order = state_->Quoted({kOrder});
  std::string rows = state_->Quoted({kStaging});
  if (!key.empty()) {
    Execute(fmt::format("DELETE FROM {0} WHERE ({1}) IN (SELECT {1} FROM {2})", state_->table,
                        state_->Quoted(key), rows));
    rows += fmt::format(" WHERE {0} IN (SELECT max({0}) FROM {1} GROUP BY {2})", order, rows,
                        state_->Quoted(key));
  }
  Execute(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} ORDER BY {3}", state_->table,
                      state_->Quoted(columns), rows, order));
}

void Loader::Execute(const std::string& sql) { state_->connection.Execute(sql); }

std::vector<std::vector<std::string>> Loader::Ask(const std::string& sql) {
  return state_->connection.Ask(sql);
}

}  // namespace weir::table
