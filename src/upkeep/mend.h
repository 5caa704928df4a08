#pragma once

#include "base/json.h"
#include "config/state_folder.h"
#include "control/batches.h"

namespace weir::upkeep {

// Whether an approved resend stands in for the batch, so that damage to it harms nobody.
bool IsReplaced(control::Batches& batches, const control::Batch& batch);

// Reads every batch in the log, and takes those that are damaged from a backup. It takes no feed's lock, so
// it delays none. Returns {checked, mended[], damaged[]}; the lists have {feed, batch}.
Json MendLog(const config::StateFolder& state, store::Database& database, const config::StateFolder& backup);

}  // namespace weir::upkeep
