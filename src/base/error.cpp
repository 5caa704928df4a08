#include "base/error.h"

#include <cstdio>
#include <cstdlib>

namespace weir {

void InvariantFailed(const char* condition, const char* file, int line) {
  std::fprintf(stderr,
               "weir: internal error: %s does not hold at %s:%d. Landed data is safe; please report this.\n",
               condition, file, line);
  std::abort();
}

}  // namespace weir
