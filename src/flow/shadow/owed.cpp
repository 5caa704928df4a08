// The deliveries that an approval would promise.

#include "flow/backlog.h"
#include "flow/shadow/rehearsal.h"

namespace weir::flow {

using control::Batch;

std::vector<control::Owed> Rehearsal::Owed() const {
  std::vector<control::Owed> owed;
  for (const control::Hold& hold : holds_) {
    const ProductOptions* product = engine_.options.FindProduct(hold.product);
    if (!hold.enforced || product == nullptr) continue;
    const control::Product position = engine_.ledger.products.Get(hold.product);
    for (const Batch& batch : Backlog(engine_, *product, position, pin_, INT64_MAX, candidate_.resends)) {
      ReadingNotes notes(engine_.ledger);
      const size_t feed_repairs = engine_.views.ChainFor(batch, notes).size();
      Chain chain = ChainFor(engine_, *product, batch, notes);
      if (Repairs(batch)) {
        chain.insert(chain.begin() + static_cast<ptrdiff_t>(feed_repairs), *candidate_.repair);
      }
      const View view = engine_.views.Get(batch, chain);
      const int64_t records = batch.role == Batch::Role::kOffered ? ViewOf(batch).records : view.records;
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
