#pragma once

#include "detect/baseline.h"
#include "view/deps.h"

namespace weir::recover {

// What keeps an active repair from being retired.
struct RepairUsers {
  std::vector<std::string> products;
  std::vector<std::string> settings;  // Of its feed, that go by a name which it restores: "rule in_range".

  bool empty() const { return products.empty() && settings.empty(); }
};

RepairUsers WhoNeeds(const view::Deps& deps, const control::ApprovedRepair& approved);

// For a repair that has no users and is about to be retired after `through`: the baseline with the producer's
// shape as its normal, so that the next batch opens no incident. Nothing if the baseline is to stay as it is.
std::optional<detect::Baseline> BaselineWithout(const view::Deps& deps,
                                                const control::ApprovedRepair& approved, Sequence through,
                                                const detect::Scope& scope);

}  // namespace weir::recover
