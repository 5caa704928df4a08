#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/json.h"

namespace weir::repair {

// A number's size and digits, without the noise of binary fractions: 1998.9999999999998 is 1999.
struct Figure {
  explicit Figure(double number);

  double value = 0;
  int64_t units = 0;  // Its size, in units of its last digit.
  int grain = 0;      // The place of that digit: -2 for 0.47, and 2 for 4700.
  int digits = 0;     // Significant ones; none for zero.

  int decade() const { return grain + digits - 1; }
  // Numbers closer than this are taken for one, under any factor.
  double finest_stretch() const { return 1e-13 * (value < 0 ? -value : value); }
  bool computed() const;  // It has so many digits that they say nothing.
};

// The worth of a number, or of text that spells one.
std::optional<double> NumberIn(const Json& value);

std::string PlainDecimal(double number);  // To twelve digits, without an exponent.

// The largest step of which all are multiples. Zero if one is computed, or all are zero.
double CommonStep(const std::vector<Figure>& figures);
bool IsMultiple(double number, double step);
// Whether they differ by no more than arithmetic in binary makes them.
bool SameNumber(double a, double b);

}  // namespace weir::repair
