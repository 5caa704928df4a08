#pragma once

#include <optional>

#include "cli/command.h"
#include "table/export.h"

namespace weir::cli {

inline const Argument kTableArgument{"--table",
                                     "For a database: the table or view, as TABLE or SCHEMA.TABLE"};
inline const Argument kDriverArgument{"--driver", "For a database: the path of its ADBC driver's library"};

// The table that PATH, --table, --driver and --time name, if PATH is a database.
std::optional<table::Query> TableArgument(const Invocation& invocation);

}  // namespace weir::cli
