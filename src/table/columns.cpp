#include "table/columns.h"

#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/extension/json.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <limits>

#include "base/text.h"
#include "record/arrow_meaning.h"
#include "record/arrow_status.h"

namespace weir::table {
namespace {

using record::Meaning;
using record::MeaningOf;
using record::Must;
using Type = std::shared_ptr<arrow::DataType>;

constexpr int kMostDecimalDigits = 38;

// Whether it has, at any depth, a type that Parquet lacks or that the driver gives as the database's bytes.
bool IsForeign(const arrow::DataType& type) {
  if (type.id() == arrow::Type::EXTENSION) return MeaningOf(type) == Meaning::kStorage;
  return arrow::is_union(type.id()) || type.id() == arrow::Type::INTERVAL_MONTH_DAY_NANO ||
         std::ranges::any_of(type.fields(), [](const auto& field) { return IsForeign(*field->type()); });
}

std::string Noted(const arrow::Field& field, std::string_view key) {
  return field.metadata() ? field.metadata()->Get(key).ValueOr("") : "";
}

// Null unless the column is a numeric(p, s) that a decimal holds.
Type DeclaredDecimal(const arrow::Field& field) {
  const int64_t modifier = ParseInt(Noted(field, "POSTGRESQL:typmod")).value_or(-1) - 4;
  const auto precision = static_cast<int>(modifier >> 16);
  const auto scale = static_cast<int>(modifier & 0xFFFF);
  const bool fits = modifier > 0 && precision <= kMostDecimalDigits && scale <= precision;
  return fits && MeaningOf(*field.type()) == Meaning::kNumber ? arrow::decimal128(precision, scale) : nullptr;
}

// PostgreSQL's driver moves every time to Unix's epoch, and the infinities wrap round. They become DuckDB's.
template <typename Ticks>
void MendInfinities(const arrow::ArrayData& data, std::make_unsigned_t<Ticks> epoch) {
  constexpr Ticks kEnd = std::numeric_limits<Ticks>::max();
  const auto wrapped = static_cast<Ticks>(kEnd + epoch);
  for (Ticks& ticks : std::span(const_cast<Ticks*>(data.GetValues<Ticks>(1)), data.length)) {
    if (ticks == wrapped || ticks == wrapped + 1) ticks = ticks == wrapped ? kEnd : -kEnd;
  }
}

void MendInfinities(const arrow::ArrayData& data) {
  constexpr uint32_t kDaysTo2000 = 10957;
  if (data.type->id() == arrow::Type::DATE32) MendInfinities<int32_t>(data, kDaysTo2000);
  if (data.type->id() == arrow::Type::TIMESTAMP)
    MendInfinities<int64_t>(data, uint64_t{kDaysTo2000} * 86400 * 1000000);
  for (const auto& child : data.child_data) MendInfinities(*child);
}

std::shared_ptr<arrow::Array> Retyped(std::shared_ptr<arrow::Array> array, const Type& type) {
  if (array->type()->Equals(type)) return array;
  if (array->type_id() == arrow::Type::EXTENSION)
    array = static_cast<arrow::ExtensionArray&>(*array).storage();
  return Must(arrow::compute::Cast(*array, type));
}

// The name and the declared type of each column.
Connection::Rows Declared(Connection& connection, const TableName& table) {
  if (connection.address().kind == Address::Kind::kDuckDb) return connection.Ask("DESCRIBE " + table.sql());
  Connection::Rows rows =
      connection.Ask(fmt::format("PRAGMA {}({})", table.Sibling("table_xinfo"), table.table));
  for (std::vector<std::string>& row : rows) row = {row[1], ToLower(row[2])};
  return rows;
}

// As SQLite's own rules of affinity have it. What is left converts text by itself.
Type SqliteType(const std::string& declared) {
  const auto has = [&](const char* word) { return declared.find(word) != std::string::npos; };
  if (has("int")) return arrow::int64();
  if (has("real") || has("floa") || has("doub")) return arrow::float64();
  if (has("bool")) return arrow::boolean();
  return has("blob") ? arrow::binary() : arrow::utf8();
}

Type TypeToCreate(const Address& address, const Type& type) {
  constexpr int kScaleOfAnyNumber = 18;
  const arrow::Type::type id = type->id();
  if (id == arrow::Type::DICTIONARY)
    return TypeToCreate(address, static_cast<const arrow::DictionaryType&>(*type).value_type());
  if (address.kind == Address::Kind::kSqlite) {
    const bool bytes = id == arrow::Type::BINARY || id == arrow::Type::LARGE_BINARY;
    return arrow::is_numeric(id) || id == arrow::Type::BOOL || bytes ? type : arrow::utf8();
  }
  if (MeaningOf(*type) == Meaning::kNumber) return arrow::decimal128(kMostDecimalDigits, kScaleOfAnyNumber);
  if (id == arrow::Type::NA) return arrow::utf8();
  if (id == arrow::Type::LIST) return arrow::list(TypeToCreate(address, type->field(0)->type()));
  if (id != arrow::Type::STRUCT) return type;
  return arrow::struct_(ColumnsToCreate(address, arrow::Schema(type->fields())));
}

}  // namespace

arrow::FieldVector ColumnsToWrite(Connection& connection, const TableName& table) {
  arrow::FieldVector fields = connection.SchemaOf(table)->fields();
  const Address::Kind kind = connection.address().kind;
  const Connection::Rows declared =
      connection.address().is_file() ? Declared(connection, table) : Connection::Rows();
  for (size_t place = 0; place < fields.size(); ++place) {
    Type type = fields[place]->type();
    const bool spelt = IsForeign(*type) || type->id() == arrow::Type::DICTIONARY;
    if (spelt || arrow::is_string(type->id()) || type->id() == arrow::Type::STRING_VIEW)
      type = spelt ? arrow::large_utf8() : arrow::utf8();
    if (const Type decimal = DeclaredDecimal(*fields[place])) type = decimal;
    if (kind == Address::Kind::kSqlite) type = SqliteType(declared.at(place)[1]);
    if (kind == Address::Kind::kDuckDb && declared.at(place)[1] == "JSON") type = arrow::extension::json();
    fields[place] = arrow::field(fields[place]->name(), type);
  }
  return fields;
}

arrow::FieldVector ColumnsToCreate(const Address& address, const arrow::Schema& records) {
  arrow::FieldVector fields;
  for (const auto& field : records.fields())
    fields.push_back(arrow::field(field->name(), TypeToCreate(address, field->type())));
  return fields;
}

Selection::Selection(Connection& connection, const TableName& table, const std::string& rest)
    : connection_(connection), from_(fmt::format(" FROM {} {}", table.sql(), rest)) {
  const Address& address = connection.address();
  const std::shared_ptr<arrow::Schema> schema = connection.SchemaOf(table);
  for (const auto& field : schema->fields()) {
    const std::string name = QuoteName(address, field->name());
    Column& column = columns_.emplace_back(Column{name, name});
    if (!IsForeign(*field->type())) continue;
    const bool as_json = field->type()->num_fields() != 0 && address.kind != Address::Kind::kOther;
    column.sql = as_json ? fmt::format("to_json({})", name) : fmt::format("CAST({} AS VARCHAR)", name);
    if (as_json) column.type = arrow::extension::json();
  }
  if (address.kind == Address::Kind::kPostgres) FitToPostgres(*schema);
  if (address.kind == Address::Kind::kDuckDb) FitToDuckDb(table);
  if (address.kind == Address::Kind::kSqlite) FitToSqlite(table);
}

// The driver flattens an array of arrays, and no decimal is NaN. One look at the rows shows where that
// matters.
void Selection::FitToPostgres(const arrow::Schema& schema) {
  std::vector<std::string> tests;
  std::vector<Column*> tested;
  for (int place = 0; place < schema.num_fields(); ++place) {
    const arrow::Field& field = *schema.field(place);
    Column& column = columns_[place];
    if (Noted(field, "POSTGRESQL:type") == "money") column = {column.name, column.name + "::numeric"};
    if (column.sql != column.name) continue;
    column.type = DeclaredDecimal(field);
    if (!column.type && field.type()->id() != arrow::Type::LIST) continue;
    tests.push_back(
        column.type ? fmt::format("bool_or({} = 'NaN')", column.name)
                    : fmt::format("bool_or(array_ndims({0}) > 1 OR array_lower({0}, 1) <> 1)", column.name));
    tested.push_back(&column);
  }
  if (tests.empty()) return;
  const std::vector<std::string> found = connection_.Ask("SELECT " + Join(tests, ", ") + from_).at(0);
  for (size_t test = 0; test < tests.size(); ++test) {
    if (found[test] != "true") continue;
    Column& column = *tested[test];
    if (!std::exchange(column.type, nullptr)) column.sql = fmt::format("to_json({})", column.name);
  }
}

void Selection::FitToDuckDb(const TableName& table) {
  const Connection::Rows declared = Declared(connection_, table);
  for (size_t place = 0; place < columns_.size(); ++place) {
    const std::string& type = declared.at(place)[1];
    Column& column = columns_[place];
    if (type == "JSON" || type == "VARIANT")
      column = {column.name, fmt::format("CAST({} AS JSON)", column.name), arrow::extension::json()};
    if (type == "BIT" || type == "TIME WITH TIME ZONE" || type.starts_with("ENUM("))
      column = {column.name, fmt::format("CAST({} AS VARCHAR)", column.name)};
  }
}

// Any SQLite column may hold any type, and the driver takes each from the first rows. So Read puts a row of
// examples first, with the type that holds all of the column's values.
void Selection::FitToSqlite(const TableName& table) {
  const Connection::Rows declared = Declared(connection_, table);
  std::vector<std::string> tests;
  tests.reserve(columns_.size());
  for (const Column& column : columns_)
    tests.push_back(fmt::format("coalesce(group_concat(DISTINCT typeof({})), '')", column.name));
  const std::vector<std::string> found = connection_.Ask("SELECT " + Join(tests, ", ") + from_).at(0);
  for (size_t place = 0; place < columns_.size(); ++place) {
    Column& column = columns_[place];
    const auto has = [&](const char* type) { return found[place].find(type) != std::string::npos; };
    const arrow::Type::type usual = SqliteType(declared.at(place)[1])->id();
    const bool numbers = has("integer") || has("real");
    if (has("blob") || (!numbers && !has("text") && usual == arrow::Type::BINARY)) {
      column = {column.name, fmt::format("CAST({} AS BLOB)", column.name), nullptr, "x'00'"};
    } else if (numbers && (has("text") || (has("integer") && has("real")))) {
      // As JSON, each value keeps its own type and its digits.
      column = {
          column.name,
          fmt::format("iif(typeof({0}) = 'real', quote({0}), nullif(json_quote({0}), 'null'))", column.name),
          arrow::extension::json(), "''"};
    } else if (numbers || (!has("text") && usual != arrow::Type::STRING)) {
      column.example = has("real") || (!numbers && usual == arrow::Type::DOUBLE) ? "0.5" : "0";
    } else {
      column.example = "''";
    }
  }
}

void Selection::Read(const std::string& order,
                     const std::function<void(std::shared_ptr<arrow::Schema>)>& begin,
                     const std::function<void(Batch)>& take) {
  const Address::Kind kind = connection_.address().kind;
  std::vector<std::string> values;
  std::vector<std::string> examples;
  for (const Column& column : columns_) {
    values.push_back(fmt::format("{} AS {}", column.sql, column.name));
    examples.push_back(fmt::format("{} AS {}", column.example, column.name));
  }
  std::string sql = fmt::format("SELECT {}{} {}", Join(values, ", "), from_, order);
  int64_t skipped = kind == Address::Kind::kSqlite ? 1 : 0;
  if (skipped > 0)
    sql = fmt::format("SELECT {} UNION ALL SELECT * FROM ({} LIMIT -1)", Join(examples, ", "), sql);

  std::shared_ptr<arrow::Schema> schema;
  const auto retype = [&](const std::shared_ptr<arrow::Schema>& given) {
    arrow::FieldVector fields;
    for (int place = 0; place < given->num_fields(); ++place) {
      const arrow::Field& field = *given->field(place);
      fields.push_back(
          arrow::field(field.name(), columns_[place].type ? columns_[place].type : field.type()));
    }
    begin(schema = arrow::schema(fields));
  };
  connection_.Stream(sql, retype, [&](Batch batch) {
    batch = batch->Slice(std::exchange(skipped, 0));
    arrow::ArrayVector arrays = batch->columns();
    for (int place = 0; place < schema->num_fields(); ++place) {
      if (kind == Address::Kind::kPostgres) MendInfinities(*arrays[place]->data());
      arrays[place] = Retyped(std::move(arrays[place]), schema->field(place)->type());
    }
    if (batch->num_rows() > 0) take(arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(arrays)));
  });
}

}  // namespace weir::table
