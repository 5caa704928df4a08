#pragma once

#include <string>

#include "base/file_system.h"

namespace weir::repair {

// Where program steps keep things, and where a batch waits for a second pass. Only programs need one.
struct Workspace {
  FileSystem* files = nullptr;
  // Outputs are stored here under the digests of program and input, and reused. In a new folder,
  // programs run again.
  std::string directory;
};

}  // namespace weir::repair
