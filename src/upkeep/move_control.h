#pragma once

#include "config/state_folder.h"
#include "store/postgres.h"

namespace weir::upkeep {

// Moves a state folder's control state into an empty PostgreSQL database, whole or not at all. The folder
// goes on keeping the embedded log. Run again, it finishes what a crash cut short. Returns {rows, old_file}.
Json MoveControl(const config::StateFolder& state, const store::PostgresOptions& postgres, Time now);

}  // namespace weir::upkeep
