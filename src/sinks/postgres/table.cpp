#include "sinks/postgres/table.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace weir::sinks {
namespace {

// Leaves out the columns that only the server may fill.
constexpr const char* kColumnsQuery = R"(
  SELECT quote_ident(n.nspname), quote_ident(c.relname), a.attname, quote_ident(a.attname),
         format_type(a.atttypid, a.atttypmod), t.typcategory, a.atthasdef OR a.attidentity <> ''
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid JOIN pg_type t ON t.oid = a.atttypid
  WHERE c.oid = to_regclass($1) AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
    AND a.attidentity <> 'a'
  ORDER BY a.attnum)";

std::string ArrayLiteral(const Json& value) {
  if (value.is_null()) return "NULL";
  if (!value.is_array()) {
    const std::string text = value.is_object() ? value.Dump() : value.text();
    return '"' + ReplaceAll(ReplaceAll(text, "\\", "\\\\"), "\"", "\\\"") + '"';
  }
  std::vector<std::string> items(value.items().size());
  std::transform(value.items().begin(), value.items().end(), items.begin(), ArrayLiteral);
  return "{" + Join(items, ",") + "}";
}

void AppendCopyText(std::string_view text, std::string& out) {
  for (const char c : text) {
    if (c == '\\' || c == '\t' || c == '\n' || c == '\r') out += '\\';
    out += c == '\t' ? 't' : c == '\n' ? 'n' : c == '\r' ? 'r' : c;
  }
}

}  // namespace

PostgresTable::PostgresTable(store::PostgresConnection& connection, const PostgresTableOptions& options)
    : connection_(connection) {
  for (const std::vector<std::string>& row : connection_.Query(kColumnsQuery, {options.name})) {
    schema_ = row[0];
    name_ = row[0] + "." + row[1];
    Column column{.name = row[2], .quoted = row[3], .sql_type = row[4], .has_default = row[6] == "t"};
    if (row[5] == "S") column.type = Column::Type::kText;
    if (row[5] == "A") column.type = Column::Type::kArray;
    if (row[4] == "json" || row[4] == "jsonb") column.type = Column::Type::kJson;
    if (row[4] == "smallint" || row[4] == "integer" || row[4] == "bigint")
      column.type = Column::Type::kInteger;
    columns_.push_back(std::move(column));
  }
  if (columns_.empty())
    Fail(ErrorCode::kNotFound, "PostgreSQL has no table {}; create it first", options.name);
  for (const std::string& key : options.key) Named(key).is_key = true;
  for (const auto& [name, field] : options.columns) Named(name).field = field;
  if (!options.record_column.empty()) Named(options.record_column).field = FieldPath();
}

PostgresTable::Column& PostgresTable::Named(const std::string& name) {
  for (Column& column : columns_) {
    if (column.name == name) return column;
  }
  Fail(ErrorCode::kNotFound, "table {} has no column '{}' that can be written", name_, name);
}

void PostgresTable::RequireColumnsFor(std::span<const FieldPath> fields) const {
  for (const FieldPath& field : fields) {
    const std::string& key = field.steps().at(0).key;
    const auto takes_it = [&](const Column& column) {
      return column.field ? column.field->Overlaps(field) : column.name == key || column.name == ToLower(key);
    };
    if (std::ranges::any_of(columns_, takes_it)) continue;
    Fail(ErrorCode::kInvalid,
         "the product reads `{}`, and {} has no column for it. Add one, map the field under `columns`, or "
         "take it "
         "off the product's inputs",
         field.str(), name_);
  }
}

const Json* PostgresTable::ValueFor(const Column& column, const Json& record) {
  if (column.field) {
    const Json* value = &record;
    for (const FieldPath::Step& step : column.field->steps())
      value = value == nullptr ? nullptr : value->Find(step.key);
    return value;
  }
  if (const Json* value = record.Find(column.name)) return value;
  // PostgreSQL folds unquoted names to lower case.
  for (const Json::Member& member : record.members()) {
    if (member.key.size() == column.name.size() && ToLower(member.key) == column.name) return &member.value;
  }
  return nullptr;
}

std::string PostgresTable::CellText(const Column& column, const Json& value) {
  if (column.type == Column::Type::kArray && value.is_array()) return ArrayLiteral(value);
  if (column.type == Column::Type::kJson || value.is_array() || value.is_object()) return value.Dump();
  const std::string& text = value.text();
  const size_t point = text.find('.');
  const bool whole = column.type == Column::Type::kInteger && point != std::string::npos &&
                     text.find_first_not_of('0', point + 1) == std::string::npos;
  return whole ? text.substr(0, point) : text;  // 1.0 is 1, though not to PostgreSQL.
}

void PostgresTable::AppendRow(const Json& record, int64_t number, std::string& out) {
  for (Column& column : columns_) {
    const Json* value = ValueFor(column, record);
    column.seen = column.seen || value != nullptr;
    const bool can_be_empty = column.type == Column::Type::kText || column.type == Column::Type::kJson;
    if (value == nullptr || value->is_null() ||
        (value->is_string() && value->text().empty() && !can_be_empty)) {
      if (column.is_key)
        Fail(ErrorCode::kInvalid, "record {} has no value for the key column {}", number, column.name);
      out += "\\N";
    } else {
      AppendCopyText(CellText(column, *value), out);
    }
    out += '\t';
  }
  out += std::to_string(number) + "\n";
}

void PostgresTable::CreateStaging() {
  std::string definitions;
  for (const Column& column : columns_) definitions += fmt::format("{} {}, ", column.quoted, column.sql_type);
  connection_.Query(
      fmt::format("CREATE TEMP TABLE weir_staging ({}weir_order bigint) ON COMMIT DROP", definitions));
}

std::string PostgresTable::InsertStatement() const {
  std::vector<std::string> names;
  std::vector<std::string> keys;
  std::vector<std::string> updates;
  for (const Column& column : columns_) {
    if (column.has_default && !column.seen && !column.is_key) continue;
    names.push_back(column.quoted);
    if (column.is_key) {
      keys.push_back(column.quoted);
    } else {
      updates.push_back(fmt::format("{0} = excluded.{0}", column.quoted));
    }
  }
  if (keys.empty()) {
    return fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM pg_temp.weir_staging ORDER BY weir_order",
                       name_, Join(names, ", "));
  }
  return fmt::format(
      "INSERT INTO {0} ({1}) SELECT DISTINCT ON ({2}) {1} FROM pg_temp.weir_staging ORDER BY {2}, weir_order "
      "DESC "
      "ON CONFLICT ({2}) DO {3}",
      name_, Join(names, ", "), Join(keys, ", "),
      updates.empty() ? "NOTHING" : "UPDATE SET " + Join(updates, ", "));
}

int64_t PostgresTable::Load(const std::function<bool(Json&)>& next_record) {
  CreateStaging();
  int64_t count = 0;
  connection_.Copy("COPY pg_temp.weir_staging FROM STDIN", [&](ByteSink& stream) {
    std::string row;
    for (Json record; next_record(record); row.clear()) {
      AppendRow(record, ++count, row);
      stream.Write(row);
    }
  });
  if (count == 0) return 0;
  if (std::none_of(columns_.begin(), columns_.end(), [](const Column& column) { return column.seen; })) {
    Fail(ErrorCode::kInvalid, "no field of the records matches a column of {}; map them with `columns`",
         name_);
  }
  connection_.Query(InsertStatement());
  return count;
}

void PostgresTable::Rehearse() {
  for (Column& column : columns_) column.seen = true;
  CreateStaging();
  connection_.Query("EXPLAIN " + InsertStatement());
}

}  // namespace weir::sinks
