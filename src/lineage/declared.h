#pragma once

#include "lineage/lineage.h"

namespace weir::lineage {

// Null if the feed is not an input of the product.
const Use* FindUse(const Declarations& declarations, const std::string& product, const std::string& feed);

// The verdict that one declaration gives. The root path stands for a whole batch.
Impact AssessDeclared(const Use* use, const std::string& feed, const FieldPath& field);

}  // namespace weir::lineage
