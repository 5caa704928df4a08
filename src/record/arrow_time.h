#pragma once

#include <arrow/type.h>

#include <optional>
#include <string>

#include "base/json.h"

// Arrow's dates, times of day and timestamps as ISO 8601 text, and back without rounding.
namespace weir::record {

// False, with nothing in `text`, outside the years 0 to 9999. Such a value, as for "infinity", is spelt as
// its number.
bool TimeText(const arrow::DataType& type, int64_t ticks, std::string& text);
std::optional<int64_t> TimeTicks(const arrow::DataType& type, const Json& value);

int DigitsOfUnit(arrow::TimeUnit::type unit);  // After the point of the seconds.
int64_t TicksInDay(arrow::TimeUnit::type unit);
// Of a time with or without a zone, whichever the type has.
std::optional<int64_t> UtcTicks(const arrow::TimestampType& type, const std::string& text);

}  // namespace weir::record
