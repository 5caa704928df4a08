#pragma once

#include <map>
#include <string>

#include "detect/inspection.h"
#include "view/views.h"

// Lets a hold start at a record, and not only at a batch.
namespace weir::contain {

using FirstChangedRecords =
    std::map<std::string, uint64_t>;  // By finding's key, as control::SplitBatch::record.

// For the new changes that began at a known record within this batch of a stream, all before which is sound.
// It reads the batch only if there is one. Call it before the batch's strays are stored.
FirstChangedRecords FindFirstChanged(view::Views& views, const control::Batch& batch,
                                     const view::Chain& chain, const detect::Inspection& inspection);

// After Contain, in its transaction: if an incident began with only such changes, its holds start at the
// first of those records.
void SplitAtChange(const config::Options& options, control::Tables& tables, const control::Batch& batch,
                   const FirstChangedRecords& first_changed);

// Whether a hold of any other incident keeps the product from the batch at this place.
bool IsHeldByAnotherAt(control::Tables& tables, const std::string& product, IncidentId incident,
                       Sequence place);

}  // namespace weir::contain
