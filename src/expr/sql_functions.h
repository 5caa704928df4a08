#pragma once

#include "expr/value.h"

struct sqlite3;
struct sqlite3_value;

namespace weir::expr {

// Adds the weir_* functions that plans call in place of SQLite's operators, and regexp().
void RegisterSqlFunctions(sqlite3* database);

Value FromSqlite(sqlite3_value* value);

}  // namespace weir::expr
