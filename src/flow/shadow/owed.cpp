// The deliveries that an approval would promise.

#include "base/error.h"
#include "flow/backlog.h"
#include "flow/product_chains.h"
#include "flow/shadow/rehearsal.h"

namespace weir::flow {
namespace {

int64_t CountReadable(const View& view) {
  int64_t records = 0;
  const std::unique_ptr<record::Reader> reader = view.Read();
  for (record::Record record; reader->Next(record);) records += record.readable() ? 1 : 0;
  return records;
}

// An approval would release the product with the change still in a field that it reads.
void RequireMendedFor(const ProductOptions& product, const repair::Fitted& fitted,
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

std::vector<control::Owed> Rehearsal::Owed() const {
  std::vector<control::Owed> owed;
  for (const control::Hold& hold : holds_) {
    const ProductOptions* product = engine_.options.FindProduct(hold.product);
    if (!hold.enforced || product == nullptr) continue;
    const control::Product position = engine_.ledger.products.Get(hold.product);
    ProductChains chains(engine_, *product);
    if (candidate_.repair)
      chains.Suppose(*candidate_.repair, incident_, candidate_.through.value_or(control::kEndOfLog));
    for (const Batch& batch : Backlog(engine_, *product, position, pin_, INT64_MAX, candidate_.resends)) {
      const repair::Fitted& fitted = chains.FittedTo(batch);
      if (candidate_.repair) RequireMendedFor(*product, fitted, *candidate_.repair);
      const View view = engine_.views.Get(batch, chains.For(batch));
      if (!fitted.as_approved) RequireAsInspected(batch, view);
      const bool uncounted = batch.role == Batch::Role::kOffered && !view.rewritten;
      const int64_t records = uncounted ? CountReadable(view) : view.records;
      owed.push_back({hold.product, batch.feed, batch.sequence, batch.through, records, view.sha256});
    }
  }
  return owed;
}

int64_t RecordsIn(const std::vector<control::Owed>& owed) {
  int64_t records = 0;
  for (const control::Owed& one : owed) records += one.records;
  return records;
}

}  // namespace weir::flow
