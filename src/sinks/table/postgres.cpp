// Through libpq and not ADBC, whose PostgreSQL driver has no Kerberos and copies only the types that it
// knows.
#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "sinks/table/warehouse.h"
#include "store/postgres_connection.h"

namespace weir::sinks {
namespace {

constexpr size_t kLongestPostgresName = 63;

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

// Within the caller's transaction.
class PostgresTable final : public OpenTable {
 public:
  // Throws if the table, or a column that the options name, does not exist.
  PostgresTable(store::PostgresConnection& connection, const TableOptions& options)
      : connection_(connection), rows_(options, Describe(options.name), kLongestPostgresName) {}

  table::Address::Kind kind() const override { return table::Address::Kind::kPostgres; }
  std::string name() const override { return name_; }
  std::string Sibling(std::string_view table) const override { return fmt::format("{}.{}", schema_, table); }
  Rows Ask(const std::string& sql) override { return connection_.Query(sql); }
  void Execute(const std::string& sql) override { connection_.Query(sql); }

  // Only when it is missing, so that a role without that right can use one that was made for it.
  void Create(const std::string& table, std::string_view columns) override {
    if (!connection_.Query("SELECT to_regclass($1)", {table})[0][0].empty()) return;
    connection_.Query("SELECT pg_advisory_xact_lock(hashtext($1))",
                      {table});  // Two products may start at once.
    Execute(fmt::format("CREATE TABLE IF NOT EXISTS {} ({})", table, columns));
  }

  const TableRows& Stage(const deliver::OutgoingBatch& outgoing) override {
    rows_.Begin(outgoing);
    CreateStaging();
    connection_.Copy("COPY pg_temp.weir_staging FROM STDIN", [&](ByteSink& stream) {
      std::string row;
      for (std::vector<const Json*> values; rows_.Next(values); row.clear()) {
        size_t place = 0;
        while (place < values.size() && AppendCell(columns_[place], values[place], row)) ++place;
        if (place < values.size()) {
          rows_.SetAside(place);
        } else {
          stream.Write(row += std::to_string(rows_.count()) + "\n");
        }
      }
    });
    return rows_;
  }

  // A row's ctid holds only while nobody else writes.
  void BeginChanges() override { Execute(fmt::format("LOCK TABLE {} IN SHARE ROW EXCLUSIVE MODE", name_)); }

  // Of records with one key, the last wins.
  void InsertStaged() override {
    if (rows_.count() > 0) Execute(InsertStatement());
  }

  // Has the server check rights and the key's index.
  void Rehearse() {
    for (Column& column : columns_) column.has_default = false;
    CreateStaging();
    connection_.Query("EXPLAIN " + InsertStatement());
  }

 private:
  struct Column {
    enum class Type { kText, kInteger, kJson, kArray, kBytes, kOther };
    std::string quoted;
    std::string sql_type;
    Type type = Type::kOther;
    bool has_default = false;
  };

  std::vector<table::TargetColumn> Describe(const std::string& name) {
    std::vector<table::TargetColumn> targets;
    for (const std::vector<std::string>& row : connection_.Query(kColumnsQuery, {name})) {
      schema_ = row[0];
      name_ = row[0] + "." + row[1];
      Column& column =
          columns_.emplace_back(Column{.quoted = row[3], .sql_type = row[4], .has_default = row[6] == "t"});
      if (row[5] == "S") column.type = Column::Type::kText;
      if (row[5] == "A") column.type = Column::Type::kArray;
      if (row[4] == "bytea") column.type = Column::Type::kBytes;
      if (row[4] == "json" || row[4] == "jsonb") column.type = Column::Type::kJson;
      if (row[4] == "smallint" || row[4] == "integer" || row[4] == "bigint")
        column.type = Column::Type::kInteger;
      table::TargetColumn& target = targets.emplace_back(table::TargetColumn{row[2]});
      if (column.type == Column::Type::kText || column.type == Column::Type::kJson)
        target.takes = table::Takes::kText;
      if (column.type == Column::Type::kBytes) target.takes = table::Takes::kBytes;
      if (row[5] == "D" && row[4].starts_with("time"))
        target.takes = row[4].starts_with("timestamp") ? table::Takes::kTimestamp : table::Takes::kTimeOfDay;
    }
    if (columns_.empty()) Fail(ErrorCode::kNotFound, "PostgreSQL has no table {}; create it first", name);
    return targets;
  }

  static std::string CellText(const Column& column, const Json& value) {
    if (column.type == Column::Type::kArray && value.is_array()) return ArrayLiteral(value);
    if (column.type == Column::Type::kJson || value.is_array() || value.is_object()) return value.Dump();
    const std::string& text = value.text();
    if (column.type == Column::Type::kBytes && value.is_string()) return "\\x" + ToHex(FromBase64(text));
    const size_t point = text.find('.');
    const bool whole = column.type == Column::Type::kInteger && point != std::string::npos &&
                       text.find_first_not_of('0', point + 1) == std::string::npos;
    return whole ? text.substr(0, point) : text;  // 1.0 is 1, though not to PostgreSQL.
  }

  // False for a NUL character, which only bytea and the text of JSON can hold.
  static bool AppendCell(const Column& column, const Json* value, std::string& out) {
    if (value == nullptr) {
      out += "\\N";
    } else {
      const std::string text = CellText(column, *value);
      if (column.sql_type.starts_with("jsonb") ? value->HasNul() : text.find('\0') != std::string::npos)
        return false;
      AppendCopyText(text, out);
    }
    out += '\t';
    return true;
  }

  void CreateStaging() {
    if (std::exchange(has_staging_, true)) return Execute("TRUNCATE pg_temp.weir_staging");
    std::string definitions;
    for (const Column& column : columns_)
      definitions += fmt::format("{} {}, ", column.quoted, column.sql_type);
    connection_.Query(
        fmt::format("CREATE TEMP TABLE weir_staging ({}weir_order bigint) ON COMMIT DROP", definitions));
  }

  std::string InsertStatement() const {
    std::vector<std::string> names;
    std::vector<std::string> keys;
    std::vector<std::string> updates;
    for (size_t place = 0; place < columns_.size(); ++place) {
      const Column& column = columns_[place];
      const TableRows::Column& filled = rows_.columns()[place];
      if (column.has_default && !filled.seen && !filled.is_key) continue;
      names.push_back(column.quoted);
      if (filled.is_key) {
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
        "INSERT INTO {0} ({1}) SELECT DISTINCT ON ({2}) {1} FROM pg_temp.weir_staging "
        "ORDER BY {2}, weir_order DESC ON CONFLICT ({2}) DO {3}",
        name_, Join(names, ", "), Join(keys, ", "),
        updates.empty() ? "NOTHING" : "UPDATE SET " + Join(updates, ", "));
  }

  store::PostgresConnection& connection_;
  std::string schema_;
  std::string name_;  // Quoted, with its schema.
  std::vector<Column> columns_;
  bool has_staging_ = false;
  TableRows rows_;  // Last, since making it fills the others.
};

class PostgresWarehouse final : public Warehouse {
 public:
  PostgresWarehouse(const std::string& address, Duration timeout) : connection_(address), timeout_(timeout) {}

  bool CanGoOn() override { return connection_.IsAlive(); }

  deliver::Receipt Load(const TableOptions& options, const deliver::OutgoingBatch& outgoing) override {
    Begin();
    PostgresTable table(connection_, options);
    const bool is_new = Claim(EnsureCheckpointTable(table), outgoing);
    const TableRows& rows = table.Stage(outgoing);  // Even if it is not, to learn which records are unfit.
    if (is_new) {
      table.InsertStaged();
      if (outgoing.form) CreateFormsTable(table);
      NoteForm(table, outgoing);
    }
    connection_.Query("COMMIT");
    return {.records = rows.count() + rows.unfit().records, .unfit = rows.unfit()};
  }

  void WorkOn(const TableOptions& options, const std::function<void(OpenTable&)>& work) override {
    Begin();
    PostgresTable table(connection_, options);
    work(table);
    connection_.Query("COMMIT");
  }

  std::string Rehearse(const TableOptions& options) override {
    Begin();
    PostgresTable table(connection_, options);
    EnsureCheckpointTable(table);
    table.Rehearse();
    connection_.Query("ROLLBACK");
    return "take rows for " + options.name;
  }

 private:
  void Begin() {
    connection_.Query("BEGIN");
    // Weir moves its own checkpoint after the commit, so that must be durable whatever the server's default.
    connection_.Query(
        "SELECT set_config('statement_timeout', $1, true), CASE current_setting('synchronous_commit') "
        "WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END",
        {std::to_string(timeout_.count())});
  }

  static std::string EnsureCheckpointTable(PostgresTable& table) {
    std::string name = table.Sibling(kCheckpointTable);
    table.Create(name,
                 "delivery text PRIMARY KEY, product text NOT NULL, feed text NOT NULL, batch text NOT NULL, "
                 "records bigint NOT NULL, delivered_at timestamptz NOT NULL DEFAULT now()");
    return name;
  }

  // False if the batch was committed before a crash that Weir's own checkpoint did not outlive.
  bool Claim(const std::string& checkpoints, const deliver::OutgoingBatch& outgoing) {
    const std::string id = deliver::DeliveryId(outgoing);
    const auto claimed = connection_.Query(
        fmt::format("INSERT INTO {} VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING 1",
                    checkpoints),
        {id, outgoing.product, outgoing.batch.feed, outgoing.batch.name,
         std::to_string(outgoing.view.records)});
    if (claimed.empty()) return false;
    if (deliveries_++ % 1000 == 0) {
      connection_.Query(
          fmt::format("DELETE FROM {} WHERE product = $1 AND delivered_at < now() - interval '30 days'",
                      checkpoints),
          {outgoing.product});
    }
    return true;
  }

  store::PostgresConnection connection_;
  Duration timeout_;
  int64_t deliveries_ = 0;
};

}  // namespace

std::unique_ptr<Warehouse> OpenPostgres(const std::string& address, Duration timeout) {
  return std::make_unique<PostgresWarehouse>(address, timeout);
}

}  // namespace weir::sinks
