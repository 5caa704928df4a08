#pragma once

#include "base/file_system.h"
#include "contain/deps.h"
#include "inspect/baselines.h"

namespace weir::inspect {

// What it takes to judge batches, as they come or again with a repair. It has no way to a sink.
struct Deps : contain::Deps {
  FileSystem& files;
  Baselines& baselines;
};

}  // namespace weir::inspect
