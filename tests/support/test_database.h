#pragma once

#include <memory>
#include <string>

#include "store/database.h"

namespace weir::testing {

// SQLite at `path`. With WEIR_TEST_POSTGRES=URL it is a schema of that database instead, one for each path.
std::unique_ptr<store::Database> OpenTestDatabase(const std::string& path);

// The same, with the tables of the control state.
std::unique_ptr<store::Database> OpenControlState(const std::string& path);

}  // namespace weir::testing
