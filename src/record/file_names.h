#pragma once

#include <optional>
#include <string_view>

#include "record/layout.h"

namespace weir::record {

// What the endings of a file's name say.
struct NameParts {
  std::string_view stem;
  std::optional<Format> format;
  char delimiter = ',';
};

NameParts SplitName(std::string_view name);

// Whether a file or folder of this name holds no data.
bool IsHiddenOrTemporary(std::string_view name);

}  // namespace weir::record
