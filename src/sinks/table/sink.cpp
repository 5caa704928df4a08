#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "net/endpoint.h"
#include "sinks/table/warehouse.h"

namespace weir::sinks {
namespace {

TableOptions ParseTableOptions(const Setting& setting) {
  TableOptions table{.name = setting.Require("table").AsString(), .key = setting["key"].AsStrings()};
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

class TableSink final : public deliver::Sink {
 public:
  explicit TableSink(const Setting& sink) : address_(table::ParseAddress(sink)) {
    const std::vector<std::string> table_keys = {"table", "key", "columns", "record_column"};
    std::vector<std::string> keys = table::AddressKeys(sink);
    keys.emplace_back("feeds");
    if (is_postgres()) keys.emplace_back("timeout");
    if (!sink.Has("feeds")) keys.insert(keys.end(), table_keys.begin(), table_keys.end());
    sink.AllowKeys(keys);
    if (!sink.Has("feeds")) traits_.tables[""] = ParseTableOptions(sink);
    for (const Setting& feed : sink["feeds"].Entries()) {
      feed.AllowKeys(table_keys);
      traits_.tables[feed.key()] = ParseTableOptions(feed);
    }
    traits_.only_adds =
        std::ranges::any_of(traits_.tables, [](const auto& table) { return table.second.key.empty(); });
    traits_.corrects = address_.kind != table::Address::Kind::kOther;  // Others have no id for a row.
    if (sink["timeout"]) timeout_ = net::ParseInterval(sink["timeout"]);
  }

  config::SinkTraits traits() const override { return traits_; }

  deliver::Receipt Write(const deliver::OutgoingBatch& outgoing, FileSystem& /*files*/) override {
    deliver::Receipt receipt;
    Use([&](Warehouse& warehouse) { receipt = warehouse.Load(TableFor(outgoing.batch.feed), outgoing); });
    return receipt;
  }

  std::vector<deliver::Form> FormsOf(const std::string& product,
                                     std::span<const control::Batch> batches) override {
    std::vector<deliver::Form> forms;
    WorkOn(batches.front().feed, [&](OpenTable& table) { forms = ReadForms(table, product, batches); });
    return forms;
  }

  deliver::Unfit Replace(std::span<const deliver::OutgoingBatch> loaded,
                         const deliver::OutgoingBatch& due) override {
    deliver::Unfit unfit;
    WorkOn(due.batch.feed, [&](OpenTable& table) { unfit = ReplaceRows(table, loaded, due); });
    return unfit;
  }

  std::optional<std::string> Check(const std::vector<std::string>& feeds,
                                   FileSystem& /*files*/) const override {
    std::vector<std::string> found;
    found.reserve(feeds.size());
    for (const std::string& feed : feeds) found.push_back(Open()->Rehearse(TableFor(feed)));
    return fmt::format("{} would {}", address_.label(), ListInWords(found));
  }

 private:
  bool is_postgres() const { return address_.kind == table::Address::Kind::kPostgres; }

  std::unique_ptr<Warehouse> Open() const {
    return is_postgres() ? OpenPostgres(address_.location, timeout_) : OpenAdbc(address_);
  }

  void Use(const std::function<void(Warehouse&)>& work) {
    // Taken out, so that a failure closes it.
    std::unique_ptr<Warehouse> warehouse = std::move(warehouse_);
    if (!warehouse || !warehouse->CanGoOn()) warehouse = Open();
    work(*warehouse);
    if (!address_.is_file()) warehouse_ = std::move(warehouse);  // Others are waiting to open a file.
  }

  void WorkOn(const std::string& feed, const std::function<void(OpenTable&)>& work) {
    Use([&](Warehouse& warehouse) { warehouse.WorkOn(TableFor(feed), work); });
  }

  const TableOptions& TableFor(const std::string& feed) const {
    const TableOptions* table = traits_.TableFor(feed);
    if (table == nullptr)
      Fail(ErrorCode::kInvalid, "the sink's `feeds` names no table for the input {}", feed);
    return *table;
  }

  table::Address address_;
  config::SinkTraits traits_;
  Duration timeout_ = std::chrono::minutes(5);
  std::unique_ptr<Warehouse> warehouse_;
};

std::shared_ptr<deliver::Sink> MakeTableSink(const Setting& sink) {
  return std::make_shared<TableSink>(sink);
}

const deliver::SinkRegistration kPostgresSink("postgres", MakeTableSink);
const deliver::SinkRegistration kDuckDbSink("duckdb", MakeTableSink);
const deliver::SinkRegistration kSqliteSink("sqlite", MakeTableSink);
const deliver::SinkRegistration kAdbcSink("adbc", MakeTableSink);

}  // namespace
}  // namespace weir::sinks
