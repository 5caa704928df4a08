#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

namespace weir::profile {

inline constexpr int kLowestDecade = -16;
inline constexpr int kHighestDecade = 23;
// A number with this many significant digits or more is taken for a computed one, of no set precision.
inline constexpr int kManyDigits = 13;
inline constexpr std::array<double, 19> kPowersOfTen = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};

// A decimal number as it was written. Scaling by a power of ten moves `decade` and keeps `digits`.
struct Number {
  double size = 0;  // The absolute value.
  bool negative = false;
  bool padded = false;  // With a leading zero, like 007.
  int decade = 0;       // floor(log10(size)), within the limits above.
  int digits = 0;       // Significant ones, up to kManyDigits: 2 for 4700 and for 0.470. None for zero.
  int decimals = 0;     // As written.

  double value() const { return std::copysign(size, -static_cast<int>(negative)); }
};

inline bool IsDigit(char c) { return static_cast<unsigned char>(c - '0') < 10; }

// Whether all of `text` is a number.
bool ReadNumber(std::string_view text, Number& number);

// 0, 3, 6 or 9 if `value` could be a time between 1990 and 2100 in s, ms, µs or ns since 1970.
inline std::optional<int> EpochExponent(double value) {
  for (int exponent = 0; exponent <= 9; exponent += 3, value /= 1000) {
    if (value >= 6.3e8 && value <= 4.1e9) return exponent;
  }
  return std::nullopt;
}

}  // namespace weir::profile
