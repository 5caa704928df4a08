#pragma once

#include "store/database.h"

// The tables as first released. Later steps change them; this never changes.
namespace weir::control {

void CreateCoreTables(store::Database& database);
// The first release made each of these when it was first used, so a state may have any of them already.
void CreateComponentTables(store::Database& database);

}  // namespace weir::control
