#pragma once

#include <string>
#include <vector>

#include "inspect/deps.h"

// Ends approved repairs. Nothing here delivers anything or lifts a hold.
namespace weir::recover {

// By its id, or by its SHA-256 or the first digits of that.
control::ApprovedRepair FindRepair(control::Tables& tables, const std::string& id_or_digest);

// Ends a repair's range after the named batch, or with none at the log's end. It still covers its past.
void Retire(const inspect::Deps& deps, const std::string& repair, const std::string& after_batch,
            const std::string& by);

// Takes a repair back as if it had never been approved, and reopens its incident.
// Returns the products that already have records that it changed.
std::vector<std::string> RollBack(const contain::Deps& deps, const std::string& repair,
                                  const std::string& reason, const std::string& by);

}  // namespace weir::recover
