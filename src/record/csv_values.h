#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace weir::record {

// How a CSV cell spells a number.
enum class NumberStyle {
  kNone,
  kInteger,
  kPoint,          // 1.5 and 1,234.5
  kComma,          // 1,5 and 1.234,5
  kSpaced,         // 1 234, which may also be a telephone number.
  kPointOrGroups,  // 1.234
  kCommaOrGroups,  // 1,234
};

NumberStyle StyleOfNumber(std::string_view text);

// Appends a number that has a decimal comma, or marks between its thousands, as programs write it.
void AppendWithPoint(std::string_view number, std::string& out);

enum class NullSpelling {
  kNo,
  kAlways,        // NULL, N/A, NaN, \N
  kUnlessCode,    // NA, which is also Namibia and North America.
  kAmongNumbers,  // None and a dash, which are fine values in a column of words.
};

// The bytes that a built-in spelling of null can start with.
inline constexpr std::array<bool, 256> kStartsNull = [] {
  std::array<bool, 256> starts{};
  for (const uint8_t byte : std::string_view("Nn#\\<-.?")) starts[byte] = true;
  return starts;
}();

// A quick first test. Cells differ in length from row to row, so it avoids branching on that. A cell is
// always followed by a readable byte.
inline bool MayBeNull(std::string_view text) {
  const char* bytes = text.data();
  const bool starts = kStartsNull[static_cast<uint8_t>(bytes[0])];
  const bool negative = static_cast<uint8_t>(bytes[!text.empty()] - '0') < 10;
  return (static_cast<int>(starts) & static_cast<int>(!negative) & static_cast<int>(text.size() - 1 < 4)) !=
         0;
}

NullSpelling SpellingOfNull(std::string_view text);

}  // namespace weir::record
