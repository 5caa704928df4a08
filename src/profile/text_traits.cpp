#include "profile/text_traits.h"

namespace weir::profile {
namespace {

constexpr Trait TraitOfCharacter(size_t c) {
  if (c >= 'A' && c <= 'Z') return kHasUpper;
  if (c >= 'a' && c <= 'z') return kHasLower;
  if (c >= '0' && c <= '9') return kHasDigit;
  if (c <= ' ') return kHasSpace;
  if (c >= 0x80) return kHasNonAscii;
  const size_t symbol = std::string_view("-_.,:/@").find(static_cast<char>(c));
  return symbol == std::string_view::npos ? kHasOtherSymbol : static_cast<Trait>(kHasHyphen + symbol);
}

constexpr TraitTables MakeTraitTables() {
  TraitTables tables{};
  for (size_t c = 0; c < 256; ++c) {
    const Trait trait = TraitOfCharacter(c);
    tables.anywhere[c] = 1U << trait;
    if (trait <= kHasSpace) tables.first[c] = 1U << (kStartsUpper + trait);
    if (trait == kHasSpace) tables.last[c] = 1U << kEndsSpace;
    if (trait >= kHasHyphen) {
      tables.first[c] = 1U << kStartsSymbol;
      tables.last[c] = 1U << kEndsSymbol;
    }
  }
  return tables;
}

}  // namespace

constexpr TraitTables kTraitTables = MakeTraitTables();

std::string_view Describe(Trait trait) {
  static constexpr std::array<std::string_view, kTraitCount> kWords = {"have capital letters",
                                                                       "have small letters",
                                                                       "have digits",
                                                                       "have spaces",
                                                                       "have characters outside ASCII",
                                                                       "have a hyphen",
                                                                       "have an underscore",
                                                                       "have a point",
                                                                       "have a comma",
                                                                       "have a colon",
                                                                       "have a slash",
                                                                       "have an @",
                                                                       "have symbols",
                                                                       "start with a capital letter",
                                                                       "start with a small letter",
                                                                       "start with a digit",
                                                                       "start with a space",
                                                                       "start with a symbol",
                                                                       "end with a space",
                                                                       "end with a symbol"};
  return kWords[trait];
}

}  // namespace weir::profile
