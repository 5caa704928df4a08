#pragma once

#include "contain/triage.h"
#include "view/deps.h"

namespace weir::contain {

// What one finding means for one reader of its feed: unaffected unless it is breaking for that product.
lineage::Impact ImpactOn(const lineage::Lineage& lineage, const config::ProductOptions& product,
                         const std::string& feed, const detect::Finding& finding,
                         std::optional<Time> found = {});
// The same, counting the new names under which the product gets a repaired field.
lineage::Impact ImpactOn(const view::Deps& deps, const config::ProductOptions& product,
                         const std::string& feed, const detect::Finding& finding,
                         std::optional<Time> found = {});

// With the impacts of the latter. It refers to `deps`.
Triage TriageOf(const view::Deps& deps, const std::string& feed, std::optional<Time> found = {});

}  // namespace weir::contain
