#include "profile/number.h"

#include <cmath>

#include "base/text.h"

namespace weir::profile {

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

}  // namespace weir::profile
