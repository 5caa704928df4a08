#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

// Numbers between their digits and the forms of binary formats, without rounding.
namespace weir::record {

// The digits of `number` times 10 to the `scale`, if that is whole: "4750" for 47.5 and 2.
std::optional<std::string> ScaledInteger(std::string_view number, int scale);

// Nothing unless the value is a whole number in range. 1.0 and 1e3 are whole.
std::optional<int64_t> ExactInt(const Json& value);
std::optional<uint64_t> ExactUnsigned(const Json& value);
// Also takes "NaN", "Infinity" and "-Infinity". Nothing beyond the type's range.
std::optional<double> NearestDouble(const Json& value);
std::optional<float> NearestFloat(const Json& value);

// Avro's decimals: a big-endian two's complement integer, and the digits after the point.
std::string DecimalFromBytes(std::string_view bytes, int scale);
std::string BytesFromInteger(std::string_view digits);

}  // namespace weir::record
