#pragma once

#include "config/options.h"
#include "lineage/options.h"

namespace weir::config {

// Under `lineage.dbt.models: all`, makes each model a product that reads the feeds of the sources above it,
// and finds the products that load those sources. An entry under `products` with a model's name gives its
// settings.
void AddModels(const Setting& lineage, Options& options);

// The key `lineage`, with what AddModels has found.
lineage::Options ParseLineage(const Setting& lineage, const Options& options);

}  // namespace weir::config
