#pragma once

#include "view/deps.h"
#include "view/views.h"

// Inspection sees a repaired field under its old name, while a product may have moved to the new one.
namespace weir::view {

// The finding, about the new names under which the product gets its fields. Nothing if there are none.
std::optional<detect::Finding> UnderNewNames(const Deps& deps, const config::ProductOptions& product,
                                             const std::string& feed, const detect::Finding& finding);

// The names that products can have there, though repairs keep them from inspection.
std::vector<FieldPath> NamesGivenAt(control::Tables& tables, Views& views, const std::string& feed,
                                    Sequence place);

// For a batch in which some records lack a new name: a finding that holds the products which have moved to
// it, if there are any and no rename can give it to them.
std::optional<detect::Finding> StrandedReaders(const Deps& deps, const control::Batch& batch,
                                               const FieldPath& name);

// A name that products get through a repair has arrived, though the baseline never meets it. Takes out the
// findings that say otherwise, and reports them once no repair gives the name.
void ExcuseNewNames(control::Tables& tables, Views& views, const control::Batch& batch,
                    detect::Inspection& inspection);

}  // namespace weir::view
