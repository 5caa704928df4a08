#pragma once

#include <array>

// The ratios of common units, other than powers of ten. Each may also come as its reciprocal.
namespace weir::detect {

inline constexpr auto kTimeUnits = std::to_array<double>({60, 3600, 24, 1440, 86400, 60000, 3600000});
// Bits, bytes, dozens; pounds, inches, miles, feet, gallons, ounces and knots; metres a second. Some are
// quoted to six digits as often as in full.
inline constexpr auto kOtherUnits = std::to_array<double>(
    {8, 1024, 1048576, 1073741824, 12, 2.20462, 2.20462262185, 453.592, 2.54, 25.4, 1.60934, 1.609344,
     1609.344, 3.28084, 3.28083989501, 3.78541, 28.3495, 1.852, 3.6});

// From degrees Celsius.
inline constexpr double kFahrenheitDegrees = 1.8;
inline constexpr double kFahrenheitZero = 32;
inline constexpr double kKelvinZero = 273.15;

}  // namespace weir::detect
