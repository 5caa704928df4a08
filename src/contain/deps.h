#pragma once

#include "cluster/locks.h"
#include "time/time.h"
#include "view/deps.h"

namespace weir::contain {

// What it takes to decide about incidents and holds.
struct Deps : view::Deps {
  const Clock& clock;
  cluster::Locks& locks;
};

}  // namespace weir::contain
