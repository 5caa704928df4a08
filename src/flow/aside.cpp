#include "flow/aside.h"

#include <list>

#include "base/text.h"
#include "flow/product_chains.h"
#include "flow/sensitive.h"

namespace weir::flow {
namespace {

using ChainsByProduct = std::list<std::pair<std::string, ProductChains>>;

// Reads a batch as the products do that are spared some of its records.
class SparedRows {
 public:
  SparedRows(Engine& engine, const control::Batch& batch, ChainsByProduct& products) {
    for (auto& [name, chains] : products) {
      const repair::Fitted& fitted = chains.FittedTo(batch);
      if (!fitted.spares_records) continue;
      std::string key;
      for (const repair::Repair& repair : fitted.chain) key += repair.sha256();
      Reading& reading = readings_[key];
      if (!reading.rows) reading.rows = engine.views.Rows(batch, fitted.chain);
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

}  // namespace

Json AsideRecords(Engine& engine, const std::string& feed, const std::string& stream, int64_t limit) {
  constexpr size_t kRawBytesShown = 4096;
  const std::vector<FieldPath> sensitive = SensitivePaths(engine, feed);
  ChainsByProduct products;
  for (const ProductOptions* product : engine.options.Readers(feed))
    products.emplace_back(product->name, ProductChains(engine, *product));
  Json streams = Json::Object();
  Json records = Json::Array();
  for (const control::Batch& batch :
       engine.ledger.batches.After(feed, engine.ledger.batches.LastExpired(feed))) {
    const Chain chain = engine.views.ChainFor(batch);
    if (!batch.inspected ||
        (chain.empty() && batch.unreadable == 0 && engine.ledger.batches.Strays(batch.sequence).empty()))
      continue;
    const std::unique_ptr<repair::Rows> rows = engine.views.Rows(batch, chain);
    std::optional<SparedRows> spared;
    for (repair::Row row; rows->Next(row);) {
      if (row.aside.empty() || (!stream.empty() && row.aside != stream)) continue;
      streams.Set(row.aside, streams[row.aside].IntOr(0) + 1);
      if (static_cast<int64_t>(records.items().size()) >= limit) continue;
      if (!spared) spared.emplace(engine, batch, products);
      Json& shown = records.Push(Json::Object({{"stream", row.aside},
                                               {"batch", batch.name},
                                               {"line", row.line},
                                               {"reason", row.reason},
                                               {"delivered_to", spared->WhoGets(row.index)}}));
      if (row.aside != kUnreadableStream) {
        shown.Set("record", Masked(row.value, sensitive));
      } else if (sensitive.empty()) {  // Nothing says where in unreadable text a sensitive value is.
        shown.Set("raw", Shorten(row.raw, kRawBytesShown));
      }
    }
  }
  return Json::Object({{"streams", streams}, {"records", records}});
}

}  // namespace weir::flow
