#pragma once

#include "service/config.h"

namespace weir::service {

// The configuration for a process that only answers `weir gate`. Such a process sends nothing anywhere, so it
// does without the variables of sinks, sources, alerts and outside gates.
Config LoadConfigForGate(FileSystem& files, const std::string& path);

}  // namespace weir::service
