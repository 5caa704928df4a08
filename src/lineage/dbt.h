#pragma once

#include "lineage/graph.h"

namespace weir::lineage {

// Assets are named `dbt:UNIQUE_ID`. A manifest has no column lineage, so the links have no columns.
// Throws Error(kInvalid) for anything but a manifest.
Graph GraphOfManifest(const Json& manifest);

}  // namespace weir::lineage
