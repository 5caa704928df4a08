#include "base/libraries.h"

#include <filesystem>

namespace weir {

std::string LibraryPath(std::string_view name) {
  std::error_code ignored;
  const std::filesystem::path installed =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "lib/weir";
  return (std::filesystem::is_directory(installed, ignored) ? installed : WEIR_LIBRARY_FOLDER) / name;
}

}  // namespace weir
