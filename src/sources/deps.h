#pragma once

#include "cluster/ownership.h"
#include "ingest/intake.h"
#include "inspect/deps.h"

namespace weir::sources {

// What it takes to land what a source gives, and to say when it fails.
struct Deps : inspect::Deps {
  ingest::Intake& intake;
  log::Originals& originals;
  cluster::Ownership& ownership;
};

}  // namespace weir::sources
