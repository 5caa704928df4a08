#pragma once

#include <string>
#include <string_view>

namespace weir {

// A file that Weir loads only when it needs it, such as a database's driver. It is in lib/weir of an
// installed program, and in the build folder otherwise.
std::string LibraryPath(std::string_view name);

}  // namespace weir
