#pragma once

#include <optional>

#include "profile/field_profile.h"

namespace weir::repair {

// The number of digits to which all of a field's whole numbers were padded with zeros, if they were.
inline std::optional<size_t> PaddedWidth(const profile::FieldProfile& all) {
  if (all.padded.count == 0 || all.decimals.high != 0 || all.magnitudes.empty()) return std::nullopt;
  const bool measured = all.padded_width.high != 0;
  if (measured ? !all.padded_width.fixed() : all.padded.count == all.numbers()) return std::nullopt;
  const int width = measured ? static_cast<int>(all.padded_width.high) : all.magnitudes.back().decade + 1;
  uint64_t shorter = 0;
  for (const profile::Magnitude& one : all.magnitudes)
    shorter += one.decade + 1 < width ? one.occurrences.count : 0;
  return shorter <= all.padded.count ? std::optional<size_t>(width) : std::nullopt;
}

}  // namespace weir::repair
