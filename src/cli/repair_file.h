#pragma once

#include "base/json.h"

namespace weir::cli {

// Sets `name`, `text`, and the `programs` that the file names.
void AddRepairFile(Json& arguments, const std::string& path);

}  // namespace weir::cli
