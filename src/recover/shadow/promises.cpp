// The deliveries that an approval would promise.

#include <set>

#include "base/error.h"
#include "deliver/backlog.h"
#include "recover/shadow/shadow_backlog.h"
#include "view/kept_fields.h"
#include "view/product_chains.h"

namespace weir::recover {
namespace {

int64_t CountReadable(const view::View& view) {
  int64_t records = 0;
  const std::unique_ptr<record::Reader> reader = view.Read();
  for (record::Record record; reader->Next(record);) records += record.readable() ? 1 : 0;
  return records;
}

// An approval would release the product with the change still in a field that it reads.
void RequireMendedFor(const config::ProductOptions& product, const repair::Fitted& fitted,
                      const repair::Repair& candidate) {
  for (const repair::Unmended& field : fitted.unmended) {
    if (field.repair_sha256 != candidate.sha256()) continue;
    Fail(
        ErrorCode::kInvalid,
        "{0} reads `{1}` as the producer sends it, and this repair mends only `{2}`, which an earlier repair "
        "makes from that. Move {0} back to `{2}` and test again, or ask for a resend",
        product.name, field.name.str(), field.old_name.str());
  }
}

}  // namespace

using control::Batch;

std::vector<control::PromisedBatch> ShadowBacklog::PromisedBatch() const {
  std::vector<control::PromisedBatch> promised;
  for (const control::Hold& hold : holds_) {
    const config::ProductOptions* product = deps_.options.FindProduct(hold.product);
    if (!hold.enforced || product == nullptr || !product->sink) continue;
    const control::Product position = deps_.tables.products.Get(hold.product);
    view::ProductChains chains(deps_, *product);
    if (candidate_.repair)
      chains.Suppose(*candidate_.repair, incident_, candidate_.through.value_or(control::kEndOfLog));
    for (const Batch& batch :
         deliver::Backlog(deps_.tables, *product, position, pin_, INT64_MAX, candidate_.resends)) {
      const repair::Fitted& fitted = chains.FittedTo(batch);
      if (candidate_.repair) RequireMendedFor(*product, fitted, *candidate_.repair);
      const std::optional<control::SplitBatch> split = deps_.tables.splits.Find(hold.product, batch.from);
      const view::View view = deps_.views.Get(batch, chains.For(batch), view::Part::Held(split));
      if (!fitted.as_approved) view::RequireAsInspected(batch, view);
      if (!split) view::RequireFieldsKept(deps_.views, *product, batch, chains.For(batch), view);
      const bool uncounted = batch.role == Batch::Role::kOffered && !view.rewritten;
      const int64_t records = uncounted ? CountReadable(view) : view.records;
      promised.push_back({hold.product, batch.feed, batch.sequence, batch.through, records, view.sha256});
      if (split && !split->head_delivered)
        promised.back().head_records =
            deps_.views.Get(batch, chains.For(batch), view::Part::Head(*split)).records;
    }
  }
  // A loader is promised the incident's batches also if it has them.
  for (const config::ProductOptions* loader : deps_.options.Loaders(incident_.feed)) {
    std::set<Sequence> owed;
    for (const control::PromisedBatch& one : promised) {
      if (one.product == loader->name) owed.insert(one.sequence);
    }
    for (const Batch& batch : batches_) {
      if (owed.contains(batch.sequence)) continue;
      const view::View view = ViewOf(batch);
      promised.push_back(
          {loader->name, batch.feed, batch.sequence, batch.through, view.records, view.sha256});
    }
  }
  return promised;
}

int64_t RecordsIn(const std::vector<control::PromisedBatch>& promised) {
  int64_t records = 0;
  for (const control::PromisedBatch& one : promised) records += one.records + one.head_records;
  return records;
}

}  // namespace weir::recover
