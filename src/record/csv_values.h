#pragma once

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

NullSpelling SpellingOfNull(std::string_view text);

}  // namespace weir::record
