#pragma once

#include "lineage/lineage.h"
#include "view/views.h"

namespace weir::view {

// What it takes to read batches as each product gets them. Nothing here decides or delivers.
struct Deps {
  const config::Options& options;
  control::Tables& tables;
  const lineage::Lineage& lineage;
  Views& views;
};

}  // namespace weir::view
