#pragma once

#include "base/file_system.h"
#include "cluster/locks.h"
#include "cluster/ownership.h"
#include "deliver/outputs.h"
#include "time/time.h"
#include "view/deps.h"

namespace weir::deliver {

// What it takes to deliver. It has no way to a baseline, and decides nothing.
struct Deps : view::Deps {
  FileSystem& files;
  const Clock& clock;
  cluster::Locks& locks;
  cluster::Ownership& ownership;
  Outputs& outputs;
};

}  // namespace weir::deliver
