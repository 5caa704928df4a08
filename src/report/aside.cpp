#include "report/aside.h"

#include <algorithm>
#include <list>
#include <set>

#include "base/text.h"
#include "view/product_chains.h"
#include "view/sensitive.h"

namespace weir::report {
namespace {

using ChainsByProduct = std::list<std::pair<std::string, view::ProductChains>>;

// Reads a batch as the products do that are spared some of its records.
class SparedRows {
 public:
  SparedRows(const view::Deps& deps, const control::Batch& batch, ChainsByProduct& products) {
    for (auto& [name, chains] : products) {
      const repair::Fitted& fitted = chains.FittedTo(batch);
      if (!fitted.spares_records) continue;
      std::string key;
      for (const repair::Repair& repair : fitted.chain) key += repair.sha256();
      Reading& reading = readings_[key];
      if (!reading.rows) reading.rows = deps.views.Rows(batch, fitted.chain);
      products_.emplace_back(name, &reading);
    }
  }

  // Ask in the order of the batch.
  std::vector<std::string> WhoGets(uint64_t index) {
    std::vector<std::string> names;
    for (const auto& [name, reading] : products_) {
      while (reading->ahead <= index && reading->rows->Next(reading->row))
        reading->ahead = reading->row.index + 1;
      if (reading->row.index == index && reading->row.aside.empty()) names.push_back(name);
    }
    return names;
  }

 private:
  struct Reading {
    std::unique_ptr<repair::Rows> rows;
    repair::Row row;
    uint64_t ahead = 0;  // The first index that has not been read.
  };

  std::map<std::string, Reading> readings_;
  std::vector<std::pair<std::string, Reading*>> products_;
};

// What the products' tables could not take.
class UnfitRecords {
 public:
  UnfitRecords(const view::Deps& deps, const std::string& feed) {
    for (const control::Event& event : deps.tables.events.OfFeed(feed, control::EventType::kSetAside)) {
      const auto& detail = *event.As<control::details::SetAside>();
      for (const std::string& field : detail.fields)
        fields_[detail.sequence][detail.product].insert(FieldPath::Parse(field));
    }
  }

  bool AreIn(const control::Batch& batch) const { return fields_.contains(batch.sequence); }

  // Sets the row aside if it is one, and gives the products that lack it.
  std::vector<std::string> Mark(const control::Batch& batch, repair::Row& row) const {
    std::vector<std::string> products;
    if (!row.aside.empty() || !AreIn(batch)) return products;
    for (const auto& [product, fields] : fields_.at(batch.sequence)) {
      const auto has_nul = [&](const FieldPath& field) {
        const Json* value = &row.value;
        for (const FieldPath::Step& step : field.steps()) value = &(*value)[step.key];
        return value->HasNul();
      };
      if (std::ranges::any_of(fields, has_nul)) products.push_back(product);
    }
    if (products.empty()) return products;
    row.aside = "unfit";
    row.reason =
        fmt::format("it has a NUL character, which the table of {} cannot hold", ListInWords(products));
    return products;
  }

 private:
  std::map<Sequence, std::map<std::string, std::set<FieldPath>>> fields_;  // By batch and product.
};

std::vector<std::string> ReadersBut(const config::Options& options, const std::string& feed,
                                    const std::vector<std::string>& lacking) {
  std::vector<std::string> names;
  for (const config::ProductOptions* product : options.Readers(feed)) {
    if (std::ranges::count(lacking, product->name) == 0) names.push_back(product->name);
  }
  return names;
}

}  // namespace

Json AsideRecords(const view::Deps& deps, const std::string& feed, const std::string& stream, int64_t limit) {
  constexpr size_t kRawBytesShown = 4096;
  const std::vector<FieldPath> sensitive = view::SensitivePaths(deps.options, deps.tables, feed);
  ChainsByProduct products;
  for (const config::ProductOptions* product : deps.options.Readers(feed))
    products.emplace_back(product->name, view::ProductChains(deps, *product));
  const UnfitRecords unfit(deps, feed);
  Json streams = Json::Object();
  Json records = Json::Array();
  for (const control::Batch& batch : deps.tables.batches.After(feed, deps.tables.batches.LastExpired(feed))) {
    const view::Chain chain = deps.views.ChainFor(batch);
    if (!batch.inspected || (chain.empty() && batch.unreadable == 0 && !unfit.AreIn(batch) &&
                             deps.tables.batches.Strays(batch.sequence).empty()))
      continue;
    const std::unique_ptr<repair::Rows> rows = deps.views.Rows(batch, chain);
    std::optional<SparedRows> spared;
    for (repair::Row row; rows->Next(row);) {
      const std::vector<std::string> lacking = unfit.Mark(batch, row);
      if (row.aside.empty() || (!stream.empty() && row.aside != stream)) continue;
      streams.Set(row.aside, streams[row.aside].IntOr(0) + 1);
      if (static_cast<int64_t>(records.items().size()) >= limit) continue;
      if (!spared) spared.emplace(deps, batch, products);
      Json& shown = records.Push(
          Json::Object({{"stream", row.aside},
                        {"batch", batch.name},
                        {"line", row.line},
                        {"reason", row.reason},
                        {"delivered_to", lacking.empty() ? spared->WhoGets(row.index)
                                                         : ReadersBut(deps.options, feed, lacking)}}));
      if (row.aside == view::kStrayStream && !sensitive.empty()) {
        // A stray is out of shape, so a sensitive value may be in any of its fields.
        Json& record = shown.Set("record", row.value);
        for (Json::Member& member : record.members())
          member.value = view::Masked(member.value, {FieldPath()});
      } else if (row.aside != view::kUnreadableStream) {
        shown.Set("record", view::Masked(row.value, sensitive));
      } else if (sensitive.empty()) {  // Nothing says where in unreadable text a sensitive value is.
        shown.Set("raw", Shorten(row.raw, kRawBytesShown));
      }
    }
  }
  return Json::Object({{"streams", streams}, {"records", records}});
}

}  // namespace weir::report
