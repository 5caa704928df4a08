#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "record/columnar.h"
#include "sinks/table/warehouse.h"

namespace weir::sinks {
namespace {

// The table would need columns that no batch has.
bool CanCreate(const TableOptions& options) {
  return options.columns.empty() && options.record_column.empty();
}

class AdbcTable final : public OpenTable {
 public:
  AdbcTable(const table::Address& address, table::Loader& loader, const TableOptions& options)
      : kind_(address.kind),
        loader_(loader),
        name_(address, options.name),
        rows_(options, loader.Describe(name_), SIZE_MAX) {}

  table::Address::Kind kind() const override { return kind_; }
  std::string name() const override { return name_.sql(); }
  std::string Sibling(std::string_view table) const override { return name_.Sibling(table); }
  Rows Ask(const std::string& sql) override { return loader_.Ask(sql); }
  void Execute(const std::string& sql) override { loader_.Execute(sql); }

  void Create(const std::string& table, std::string_view columns) override {
    Execute(fmt::format("CREATE TABLE IF NOT EXISTS {} ({})", table, columns));
  }

  const TableRows& Stage(const deliver::OutgoingBatch& outgoing) override {
    rows_.Begin(outgoing);
    loader_.Stage([&](std::vector<const Json*>& values) { return rows_.Next(values); });
    return rows_;
  }

  void BeginChanges() override {
    Execute("BEGIN");
    changing_ = true;
  }

  // A column that no record has is left to its default.
  void InsertStaged() override {
    std::vector<std::string> filled;
    std::vector<std::string> key;
    for (const TableRows::Column& column : rows_.columns()) {
      if (column.seen) filled.push_back(column.name);
      if (column.is_key) key.push_back(column.name);
    }
    if (rows_.count() > 0) loader_.Insert(filled, key);
  }

  void Commit() {
    if (changing_) Execute("COMMIT");
  }

 private:
  table::Address::Kind kind_;
  table::Loader& loader_;
  table::TableName name_;
  TableRows rows_;
  bool changing_ = false;
};

class AdbcWarehouse final : public Warehouse {
 public:
  explicit AdbcWarehouse(table::Address address) : address_(std::move(address)) {}

  bool CanGoOn() override {
    try {
      if (loader_) loader_->Ask("SELECT 1");
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  // Some databases commit at each CREATE, so all of those come before the transaction.
  deliver::Receipt Load(const TableOptions& options, const deliver::OutgoingBatch& outgoing) override {
    if (outgoing.view.records == 0) return {};
    if (address_.is_file()) MakeDirectories(SystemFiles(), DirectoryName(address_.location));
    if (!loader_) loader_.emplace(address_, table::Loader::Mode::kWrite);
    const table::TableName name(address_, options.name);
    if (CanCreate(options) && !loader_->Has(name))
      loader_->Create(name, *record::ColumnsFor(*outgoing.view.Read()));
    AdbcTable table(address_, *loader_, options);
    const std::string checkpoints = name.Sibling(kCheckpointTable);
    table.Create(checkpoints,
                 "delivery VARCHAR PRIMARY KEY, product VARCHAR NOT NULL, feed VARCHAR NOT NULL, "
                 "batch VARCHAR NOT NULL, records BIGINT NOT NULL, delivered_at TIMESTAMP NOT NULL");
    if (outgoing.form) CreateFormsTable(table);
    const std::string id = PlainLiteral(deliver::DeliveryId(outgoing));
    const auto before = table.Ask(fmt::format("SELECT records FROM {} WHERE delivery = {}", checkpoints, id));
    if (!before.empty()) return {ParseInt(before[0].at(0)).value_or(0)};

    const int64_t records = table.Stage(outgoing).count();
    const std::string product = PlainLiteral(outgoing.product);
    const Time now = SystemClock().Now();
    table.BeginChanges();
    table.InsertStaged();
    NoteForm(table, outgoing);
    table.Execute(fmt::format("DELETE FROM {} WHERE product = {} AND delivered_at < '{}'", checkpoints,
                              product, FormatDate(now - std::chrono::days(30))));
    table.Execute(fmt::format("INSERT INTO {} VALUES ({}, {}, {}, {}, {}, '{}')", checkpoints, id, product,
                              PlainLiteral(outgoing.batch.feed), PlainLiteral(outgoing.batch.name), records,
                              FormatTime(now)));
    table.Commit();
    return {records};
  }

  void WorkOn(const TableOptions& options, const std::function<void(OpenTable&)>& work) override {
    if (!loader_) loader_.emplace(address_, table::Loader::Mode::kWrite);
    AdbcTable table(address_, *loader_, options);
    work(table);
    table.Commit();
  }

  std::string Rehearse(const TableOptions& options) override {
    std::string creation = fmt::format("get the table {} with the first batch", options.name);
    if (CanCreate(options) && address_.is_file() && !SystemFiles().Stat(address_.location)) return creation;
    table::Loader loader(address_, table::Loader::Mode::kLook);
    const table::TableName name(address_, options.name);
    if (CanCreate(options) && !loader.Has(name)) return creation;
    const TableRows rows(options, loader.Describe(name), SIZE_MAX);
    return "take rows for " + options.name;
  }

 private:
  table::Address address_;
  std::optional<table::Loader> loader_;
};

}  // namespace

std::unique_ptr<Warehouse> OpenAdbc(const table::Address& address) {
  return std::make_unique<AdbcWarehouse>(address);
}

}  // namespace weir::sinks
