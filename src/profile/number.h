#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace weir::profile {

inline constexpr int kLowestDecade = -16;
inline constexpr int kHighestDecade = 23;
// A number with this many significant digits or more is taken for a computed one, of no set precision.
inline constexpr int kManyDigits = 13;

// A decimal number as it was written. Scaling by a power of ten moves `decade` and keeps `digits`.
struct Number {
  double size = 0;  // The absolute value.
  bool negative = false;
  bool padded = false;  // With a leading zero, like 007.
  int decade = 0;       // floor(log10(size)), within the limits above.
  int digits = 0;       // Significant ones, up to kManyDigits: 2 for 4700 and for 0.470. None for zero.
  int decimals = 0;     // As written.

  double value() const { return negative ? -size : size; }
};

inline bool IsDigit(char c) { return static_cast<unsigned char>(c - '0') < 10; }

// For exponents, and for more digits than an integer holds.
bool ReadLongNumber(std::string_view text, Number& number);

// Whether all of `text` is a number. It runs for most values of a feed, so it is inline.
[[gnu::always_inline]] inline bool ReadNumber(std::string_view text, Number& number) {
  static constexpr std::array<double, 19> kPowers = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                                     1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
  const char* at = text.data();
  const char* const end = at + text.size();
  number.negative = at != end && *at == '-';
  at += number.negative ? 1 : 0;
  const char* const start = at;
  uint64_t mantissa = 0;
  for (; at != end && IsDigit(*at); ++at) mantissa = mantissa * 10 + (*at - '0');
  const char* const point = at;
  if (at != end && *at == '.') {
    for (++at; at != end && IsDigit(*at); ++at) mantissa = mantissa * 10 + (*at - '0');
    if (at == point + 1) return false;
  }
  if (at == start) return false;
  if (at != end) return (*at | 0x20) == 'e' && end - at <= 5 && ReadLongNumber(text, number);
  if (end - start > 18) return ReadLongNumber(text, number);

  number.decimals = point == end ? 0 : static_cast<int>(end - point - 1);
  number.padded = *start == '0' && point - start > 1;
  number.size = static_cast<double>(static_cast<int64_t>(mantissa)) / kPowers[number.decimals];
  number.digits = 0;
  if (mantissa == 0) return true;
  const char* first = start;
  while (*first == '0' || *first == '.') ++first;
  const char* last = end - 1;
  while (*last == '0' || *last == '.') --last;
  number.decade = std::max(static_cast<int>(point - first) - (first < point ? 1 : 0), kLowestDecade);
  number.digits =
      std::min(static_cast<int>(last - first) + (first < point && point < last ? 0 : 1), kManyDigits);
  return true;
}

}  // namespace weir::profile
