#pragma once

#include <atomic>

#include "lineage/dbt/project.h"

namespace weir::lineage::dbt {

// Assets are named `dbt:UNIQUE_ID`. Columns come from the compiled SQL, through python/weir/helpers/dbt.py.
// Throws Error if the manifest cannot be read.
Graph GraphOfProject(const Options& options, const std::atomic<bool>* stop);

}  // namespace weir::lineage::dbt
