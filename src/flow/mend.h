#pragma once

#include "base/json.h"
#include "control/batches.h"
#include "flow/state_folder.h"

namespace weir::flow {

// Whether an approved resend stands in for the batch, so that damage to it harms nobody.
bool IsReplaced(control::Batches& batches, const control::Batch& batch);

// Reads every batch in the log, and takes those that are damaged from a backup. It needs no engine and
// delays none. Returns {checked, mended[], damaged[]}; the lists have {feed, batch}.
Json MendLog(const StateFolder& state, store::Database& database, const StateFolder& backup);

}  // namespace weir::flow
