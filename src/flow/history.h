#pragma once

#include "flow/engine.h"

namespace weir::flow {

// Operations that change how the past is read. None delivers anything or lifts a hold.

// Moves a product's checkpoints back, under a new generation. `from` is `start`, a batch's name or a time.
void Rewind(Engine& engine, const ProductOptions& product, const std::string& from, const std::string& by);

// By its id, or by its SHA-256 or the first digits of that.
control::ApprovedRepair FindRepair(Engine& engine, const std::string& id_or_digest);

// Ends a repair's range after the named batch, or with none at the log's end. It still covers its past.
void Retire(Engine& engine, const std::string& repair, const std::string& after_batch, const std::string& by);

// Takes a repair back as if it had never been approved, and reopens its incident.
// Returns the products that already have records that it changed.
std::vector<std::string> RollBack(Engine& engine, const std::string& repair, const std::string& reason,
                                  const std::string& by);

}  // namespace weir::flow
