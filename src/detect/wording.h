#pragma once

#include <string>
#include <string_view>

#include "detect/finding.h"

// How findings spell numbers and values.
namespace weir::detect {

std::string AsPercent(double share);  // "0.1%", "12%". Only none is 0% and only all is 100%.
std::string AsFigure(double number);  // To four significant digits, or in full if it is whole.
std::string AsQuoted(std::string_view value);
// " in 3 of 200 records", or nothing if the part is the whole.
std::string InPart(uint64_t part, uint64_t whole, std::string_view noun);

Finding Worded(Finding finding, std::string message, std::string expected, std::string observed);
}  // namespace weir::detect
