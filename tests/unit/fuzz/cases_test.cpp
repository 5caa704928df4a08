#include <gtest/gtest.h>

#include <cstdio>

#include "base/files.h"
#include "fuzz/targets.h"

namespace weir::fuzz {

// The cases are the fuzzers' seeds, and every input with which they found a fault.
TEST(FuzzCases, KeepTheirTargetsProperties) {
  for (const auto& [name, target] : Targets()) {
    const std::string folder = "tests/fuzz/cases/" + name;
    const std::vector<std::string> cases = SystemFiles().List(folder);
    EXPECT_FALSE(cases.empty()) << folder;
    for (const std::string& file : cases) {
      std::fprintf(stderr, "%s/%s\n", folder.c_str(), file.c_str());  // A failed property aborts.
      EXPECT_NO_THROW(target(ReadFile(SystemFiles(), JoinPath(folder, file))));
    }
  }
}

}  // namespace weir::fuzz
