#include <map>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "deliver/record_stream.h"
#include "net/endpoint.h"
#include "sinks/postgres/table.h"

namespace weir::sinks {
namespace {

PostgresTableOptions ParseTableOptions(const Setting& setting) {
  PostgresTableOptions table{.name = setting.Require("table").AsString(), .key = setting["key"].AsStrings()};
  for (const Setting& column : setting["columns"].Entries()) {
    const FieldPath field = column.AsField();
    for (const FieldPath::Step& step : field.steps()) {
      if (step.kind != FieldPath::Step::Kind::kKey)
        column.Refuse("a column takes one value, so its path has no [] or {}");
    }
    table.columns.emplace_back(column.key(), field);
  }
  if (setting["record_column"]) table.record_column = setting["record_column"].AsString();
  return table;
}

// Returns its quoted name. It is created only when missing, so that a role without that right can use
// one that was made for it.
std::string EnsureCheckpointTable(store::PostgresConnection& connection, const std::string& schema) {
  std::string name = schema + ".weir_checkpoints_v1";
  if (connection.Query("SELECT to_regclass($1)", {name})[0][0].empty()) {
    connection.Query("SELECT pg_advisory_xact_lock(hashtext($1))",
                     {name});  // Two products may start at once.
    connection.Query(fmt::format(
        "CREATE TABLE IF NOT EXISTS {} (delivery text PRIMARY KEY, product text NOT NULL, feed text NOT "
        "NULL, "
        "batch text NOT NULL, records bigint NOT NULL, delivered_at timestamptz NOT NULL DEFAULT now())",
        name));
  }
  return name;
}

class PostgresSink final : public deliver::Sink {
 public:
  explicit PostgresSink(const Setting& sink) : address_(sink.Require("postgres").AsString()) {
    if (sink.Has("feeds")) {
      sink.AllowKeys({"postgres", "timeout", "feeds"});
      for (const Setting& feed : sink["feeds"].Entries()) {
        feed.AllowKeys({"table", "key", "columns", "record_column"});
        tables_[feed.key()] = ParseTableOptions(feed);
      }
    } else {
      sink.AllowKeys({"postgres", "timeout", "feeds", "table", "key", "columns", "record_column"});
      tables_[""] = ParseTableOptions(sink);
    }
    if (sink["timeout"]) timeout_ = net::ParseInterval(sink["timeout"]);
  }

  config::SinkTraits traits() const override {
    return {.only_adds =
                std::ranges::any_of(tables_, [](const auto& table) { return table.second.key.empty(); })};
  }

  deliver::Receipt Write(const deliver::OutgoingBatch& outgoing, FileSystem& /*files*/) override {
    // Taken out, so that a failure closes it and with it the transaction.
    std::unique_ptr<store::PostgresConnection> connection = std::move(connection_);
    if (!connection || !connection->IsAlive())
      connection = std::make_unique<store::PostgresConnection>(address_);
    Begin(*connection);
    const int64_t records = Load(*connection, outgoing);
    connection->Query("COMMIT");
    connection_ = std::move(connection);
    return {records};
  }

  std::optional<std::string> Check(const std::vector<std::string>& feeds,
                                   FileSystem& /*files*/) const override {
    store::PostgresConnection connection(address_);
    std::vector<std::string> names;
    for (const std::string& feed : feeds) {
      Begin(connection);
      PostgresTable table(connection, TableFor(feed));
      EnsureCheckpointTable(connection, table.schema());
      table.Rehearse();
      connection.Query("ROLLBACK");
      names.push_back(TableFor(feed).name);
    }
    return "PostgreSQL would take rows for " + ListInWords(names);
  }

 private:
  const PostgresTableOptions& TableFor(const std::string& feed) const {
    const auto found = tables_.contains("") ? tables_.begin() : tables_.find(feed);
    if (found == tables_.end())
      Fail(ErrorCode::kInvalid, "the sink's `feeds` names no table for the input {}", feed);
    return found->second;
  }

  void Begin(store::PostgresConnection& connection) const {
    connection.Query("BEGIN");
    // Weir moves its own checkpoint after the commit, so that must be durable whatever the server's default.
    connection.Query(
        "SELECT set_config('statement_timeout', $1, true), CASE current_setting('synchronous_commit') "
        "WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END",
        {std::to_string(timeout_.count())});
  }

  int64_t Load(store::PostgresConnection& connection, const deliver::OutgoingBatch& outgoing) {
    PostgresTable table(connection, TableFor(outgoing.batch.feed));
    const std::string checkpoints = EnsureCheckpointTable(connection, table.schema());
    table.RequireColumnsFor(outgoing.fields);
    const std::string id = deliver::DeliveryId(outgoing);
    const auto claimed = connection.Query(
        fmt::format("INSERT INTO {} VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING 1",
                    checkpoints),
        {id, outgoing.product, outgoing.batch.feed, outgoing.batch.name,
         std::to_string(outgoing.view.records)});
    if (claimed.empty()) {  // Committed before a crash that Weir's own checkpoint did not outlive.
      return ParseInt(connection
                          .Query(fmt::format("SELECT records FROM {} WHERE delivery = $1", checkpoints), {id})
                          .at(0)[0])
          .value_or(0);
    }
    if (deliveries_++ % 1000 == 0) {
      connection.Query(
          fmt::format("DELETE FROM {} WHERE product = $1 AND delivered_at < now() - interval '30 days'",
                      checkpoints),
          {outgoing.product});
    }
    deliver::RecordStream records(outgoing.view);
    return table.Load([&](Json& record) { return records.Next(record); });
  }

  std::string address_;                                 // A secret.
  std::map<std::string, PostgresTableOptions> tables_;  // By feed; the empty name stands for all.
  Duration timeout_ = std::chrono::minutes(5);
  std::unique_ptr<store::PostgresConnection> connection_;
  int64_t deliveries_ = 0;
};

const deliver::SinkRegistration kPostgresSink("postgres", [](const Setting& sink) {
  return std::make_shared<PostgresSink>(sink);
});

}  // namespace
}  // namespace weir::sinks
