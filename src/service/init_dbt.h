#pragma once

#include "service/init.h"

namespace weir::service {

// Writes a configuration with a feed for each source that the project's models read, and with `load` a
// product that fills each. Gives {config, models, feeds: [{name, table}], loads}.
Json InitFromDbt(FileSystem& files, const InitRequest& request, const std::string& project, bool load);

}  // namespace weir::service
