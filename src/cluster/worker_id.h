#pragma once

#include <string>

#include "config/state_folder.h"

namespace weir::cluster {

std::string WorkerIdPath(const config::StateFolder& folder);
std::string WorkerId(FileSystem& files, const config::StateFolder& folder);  // Made on first use.

}  // namespace weir::cluster
