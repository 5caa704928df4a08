#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "record/columnar.h"
#include "sinks/table/warehouse.h"

namespace weir::sinks {
namespace {

// Dialects disagree on how to escape these two. No id has them, and a name is only for people to read.
std::string PlainLiteral(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == '\'' || c == '\\' || c == '\0'; }, '_');
  return "'" + text + "'";
}

// The table would need columns that no batch has.
bool CanCreate(const TableOptions& options) {
  return options.columns.empty() && options.record_column.empty();
}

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
  int64_t Load(const TableOptions& options, const deliver::OutgoingBatch& outgoing) override {
    if (outgoing.view.records == 0) return 0;
    if (address_.is_file()) MakeDirectories(SystemFiles(), DirectoryName(address_.location));
    if (!loader_) loader_.emplace(address_, table::Loader::Mode::kWrite);
    const table::TableName name(address_, options.name);
    if (CanCreate(options) && !loader_->Has(name))
      loader_->Create(name, *record::ColumnsFor(*outgoing.view.Read()));
    TableRows rows(options, loader_->Describe(name), SIZE_MAX);
    const std::string checkpoints = name.Sibling(kCheckpointTable);
    loader_->Execute(
        fmt::format("CREATE TABLE IF NOT EXISTS {} (delivery VARCHAR PRIMARY KEY, product VARCHAR NOT NULL, "
                    "feed VARCHAR NOT NULL, batch VARCHAR NOT NULL, records BIGINT NOT NULL, delivered_at "
                    "TIMESTAMP NOT NULL)",
                    checkpoints));
    const std::string id = PlainLiteral(deliver::DeliveryId(outgoing));
    const auto before =
        loader_->Ask(fmt::format("SELECT records FROM {} WHERE delivery = {}", checkpoints, id));
    if (!before.empty()) return ParseInt(before[0].at(0)).value_or(0);

    Stage(rows, outgoing);
    const std::string product = PlainLiteral(outgoing.product);
    const Time now = SystemClock().Now();
    loader_->Execute("BEGIN");
    Insert(rows);
    loader_->Execute(fmt::format("DELETE FROM {} WHERE product = {} AND delivered_at < '{}'", checkpoints,
                                 product, FormatDate(now - std::chrono::days(30))));
    loader_->Execute(fmt::format("INSERT INTO {} VALUES ({}, {}, {}, {}, {}, '{}')", checkpoints, id, product,
                                 PlainLiteral(outgoing.batch.feed), PlainLiteral(outgoing.batch.name),
                                 rows.count(), FormatTime(now)));
    loader_->Execute("COMMIT");
    return rows.count();
  }

  std::string Rehearse(const TableOptions& options) override {
    const std::string creation = fmt::format("get the table {} with the first batch", options.name);
    if (CanCreate(options) && address_.is_file() && !SystemFiles().Stat(address_.location)) return creation;
    table::Loader loader(address_, table::Loader::Mode::kLook);
    const table::TableName name(address_, options.name);
    if (CanCreate(options) && !loader.Has(name)) return creation;
    const TableRows rows(options, loader.Describe(name), SIZE_MAX);
    return "take rows for " + options.name;
  }

 private:
  void Stage(TableRows& rows, const deliver::OutgoingBatch& outgoing) {
    rows.RequireColumnsFor(outgoing.fields);
    rows.Begin(outgoing.view);
    loader_->Stage([&](std::vector<const Json*>& values) { return rows.Next(values); });
  }

  // A column that no record has is left to its default.
  void Insert(const TableRows& rows) {
    std::vector<std::string> filled;
    std::vector<std::string> key;
    for (const TableRows::Column& column : rows.columns()) {
      if (column.seen) filled.push_back(column.name);
      if (column.is_key) key.push_back(column.name);
    }
    if (rows.count() > 0) loader_->Insert(filled, key);
  }

  table::Address address_;
  std::optional<table::Loader> loader_;
};

}  // namespace

std::unique_ptr<Warehouse> OpenAdbc(const table::Address& address) {
  return std::make_unique<AdbcWarehouse>(address);
}

}  // namespace weir::sinks
