#pragma once

#include "ingest/intake.h"
#include "inspect/deps.h"

namespace weir::upkeep {

// What it takes to remove, rewrite and archive what has landed.
struct Deps : inspect::Deps {
  ingest::Intake& intake;
  log::Originals& originals;
};

}  // namespace weir::upkeep
