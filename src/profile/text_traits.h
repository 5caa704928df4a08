#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace weir::profile {

// Yes-or-no facts about how a text is written. Their rates stand for a field's format, whether it
// holds codes of one pattern or free text.
enum Trait : uint8_t {
  kHasUpper,
  kHasLower,
  kHasDigit,
  kHasSpace,
  kHasNonAscii,
  kHasHyphen,
  kHasUnderscore,
  kHasPoint,
  kHasComma,
  kHasColon,
  kHasSlash,
  kHasAt,
  kHasOtherSymbol,
  kStartsUpper,
  kStartsLower,
  kStartsDigit,
  kStartsSpace,
  kStartsSymbol,
  kEndsSpace,
  kEndsSymbol,
  kTraitCount,
};

// Completes "values that ...": "have a hyphen".
std::string_view Describe(Trait trait);

struct TraitTables {
  std::array<uint32_t, 256> anywhere;
  std::array<uint32_t, 256> first;
  std::array<uint32_t, 256> last;
};
extern const TraitTables kTraitTables;

// One bit a trait. `text` is not empty.
inline uint32_t TraitsOf(std::string_view text) {
  uint32_t traits = kTraitTables.first[static_cast<uint8_t>(text.front())] |
                    kTraitTables.last[static_cast<uint8_t>(text.back())];
#pragma GCC unroll 4
  for (const char c : text) traits |= kTraitTables.anywhere[static_cast<uint8_t>(c)];
  return traits;
}

}  // namespace weir::profile
