#pragma once

#include "upkeep/deps.h"

namespace weir::upkeep {

struct Erasure {
  std::string feed;
  std::string where;            // SQL. A record goes if this is true of it as it landed, or as repaired.
  std::string unreadable_with;  // If set, an unreadable record goes if it contains this text.
  bool dry_run = false;
  std::string reason;
  std::string by;
};

// Removes the matching records from the log, and what quotes them from the control state. Returns the
// receipt; docs/service.md lists its keys. If it is interrupted, running it again finishes it.
Json Erase(const Deps& deps, const Erasure& erasure);

}  // namespace weir::upkeep
