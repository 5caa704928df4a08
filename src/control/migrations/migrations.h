#pragma once

#include "store/database.h"

namespace weir::control {

// Creates all tables of the control state, or brings them up to date, wholly or not at all. It writes
// nothing if they are. The state of a newer Weir is refused with Error(kCorrupt).
void Migrate(store::Database& database);

bool HasTables(store::Database& database);  // Of any version.

}  // namespace weir::control
