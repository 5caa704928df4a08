#include "profile/number.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace weir::profile {
namespace {

// For exponents, and for more digits than an integer holds.
bool ReadLongNumber(std::string_view text, Number& number) {
  const size_t exponent = text.find_first_of("eE");
  // An id such as 12345e67 is no number: a real exponent follows one leading digit or a fraction.
  if (exponent != std::string_view::npos && exponent > 2 && text.find('.') == std::string_view::npos)
    return false;
  const std::optional<double> value = ParseDouble(text);
  if (!value) return false;
  number = {.size = std::fabs(*value), .negative = *value < 0};
  if (number.size == 0) return true;

  const std::string_view mantissa = text.substr(0, exponent);
  const size_t first = mantissa.find_first_of("123456789");
  const size_t last = mantissa.find_last_of("123456789");
  const size_t point = mantissa.find('.');
  const int digits = static_cast<int>(last - first) + (first < point && point < last ? 0 : 1);
  const int decade = static_cast<int>(std::floor(std::log10(number.size)));
  number.digits = std::min(digits, kManyDigits);
  number.decade = std::clamp(decade, kLowestDecade, kHighestDecade);
  number.decimals = std::max(digits - 1 - decade, 0);
  return true;
}

}  // namespace

bool ReadNumber(std::string_view text, Number& number) {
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
  number.size = static_cast<double>(static_cast<int64_t>(mantissa)) / kPowersOfTen[number.decimals];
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
