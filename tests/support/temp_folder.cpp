#include "support/temp_folder.h"

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"

namespace weir::testing {

TempFolder::TempFolder() {
  const char* parent = std::getenv("TMPDIR");
  path_ = JoinPath(parent != nullptr ? parent : "/tmp", "weir-test-XXXXXX");
  WEIR_CHECK(mkdtemp(path_.data()) != nullptr);
}

TempFolder::~TempFolder() { RemoveTree(SystemFiles(), path_); }

}  // namespace weir::testing
