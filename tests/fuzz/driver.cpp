#include <cstdint>
#include <cstdlib>

#include "fuzz/targets.h"

// libFuzzer's entry. WEIR_FUZZ names the target.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const weir::fuzz::Target target = [] {
    const char* name = std::getenv("WEIR_FUZZ");
    return weir::fuzz::Targets().at(name == nullptr ? "" : name);
  }();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
