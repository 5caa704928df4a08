#pragma once

#include "store/database.h"

namespace weir::store {

// Copies every table and index in one transaction, and returns the number of rows. Throws Error(kRefused)
// if `postgres` has been used.
int64_t CopyToPostgres(Database& sqlite, Database& postgres);

}  // namespace weir::store
