#pragma once

#include "flow/engine.h"

// Inspection sees a repaired field under its old name, while a product may have moved to the new one.
namespace weir::flow {

// The finding, about the new names under which the product gets its fields. Nothing if there are none.
std::optional<detect::Finding> UnderNewNames(Engine& engine, const ProductOptions& product,
                                             const std::string& feed, const detect::Finding& finding);

// The names that products can have there, though repairs keep them from inspection.
std::vector<FieldPath> NamesGivenAt(Engine& engine, const std::string& feed, Sequence place);

// For a batch in which some records lack a new name: a finding that holds the products which have moved to
// it, if there are any and no rename can give it to them.
std::optional<detect::Finding> StrandedReaders(Engine& engine, const control::Batch& batch,
                                               const FieldPath& name);

// A name that products get through a repair has arrived, though the baseline never meets it. Takes out the
// findings that say otherwise, and reports them once no repair gives the name.
void ExcuseNewNames(Engine& engine, const control::Batch& batch, detect::Inspection& inspection);

}  // namespace weir::flow
