#include "record/arrow_time.h"

#include <arrow/util/formatting.h>
#include <arrow/util/value_parsing.h>

#include <algorithm>

#include "base/text.h"
#include "record/exact_number.h"

namespace weir::record {
namespace {

constexpr int64_t kDaySeconds = 86400;

template <typename Type>
void FormatTicks(const arrow::DataType& type, int64_t ticks, std::string& text) {
  arrow::internal::StringFormatter<Type> format(&type);
  format(static_cast<typename Type::c_type>(ticks), [&](std::string_view written) { text = written; });
}

// `text` is a timestamp, with a zone exactly if `zoned`.
std::optional<int64_t> TicksOfTimestamp(std::string text, arrow::TimeUnit::type unit, bool zoned) {
  std::string fraction = "0";
  if (const size_t point = text.find('.'); point != std::string::npos) {
    fraction += text.substr(point, text.find_first_not_of("0123456789", point + 1) - point);
    text.erase(point, fraction.size() - 1);
  }
  const std::optional<std::string> part = ScaledInteger(fraction, DigitsOfUnit(unit));
  int64_t seconds = 0;
  bool has_zone = false;
  if (!part ||
      !arrow::internal::ParseTimestampISO8601(text.data(), text.size(), arrow::TimeUnit::SECOND, &seconds,
                                              &has_zone) ||
      has_zone != zoned) {
    return std::nullopt;
  }
  __int128_t ticks = seconds;
  for (int digit = 0; digit < DigitsOfUnit(unit); ++digit) ticks *= 10;
  ticks += ParseInt(*part).value_or(0);
  return ticks == static_cast<int64_t>(ticks) ? std::optional(static_cast<int64_t>(ticks)) : std::nullopt;
}

}  // namespace

int DigitsOfUnit(arrow::TimeUnit::type unit) { return 3 * unit; }

int64_t TicksInDay(arrow::TimeUnit::type unit) {
  return kDaySeconds * std::array<int64_t, 4>{1, 1000, 1000000, 1000000000}[unit];
}

bool TimeText(const arrow::DataType& type, int64_t ticks, std::string& text) {
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::TIMESTAMP) FormatTicks<arrow::TimestampType>(type, ticks, text);
  if (id == arrow::Type::DATE32) FormatTicks<arrow::Date32Type>(type, ticks, text);
  if (id == arrow::Type::DATE64) FormatTicks<arrow::Date64Type>(type, ticks, text);
  if (id == arrow::Type::TIME32) FormatTicks<arrow::Time32Type>(type, ticks, text);
  if (id == arrow::Type::TIME64) FormatTicks<arrow::Time64Type>(type, ticks, text);
  if (arrow::is_time(id) ? text[2] != ':' : text[4] != '-') text.clear();
  if (id == arrow::Type::TIMESTAMP && !text.empty()) text[10] = 'T';
  return !text.empty();
}

std::optional<int64_t> UtcTicks(const arrow::TimestampType& type, const std::string& text) {
  const std::optional<int64_t> zoned = TicksOfTimestamp(text, type.unit(), true);
  return zoned ? zoned : TicksOfTimestamp(text, type.unit(), false);
}

std::optional<int64_t> TimeTicks(const arrow::DataType& type, const Json& value) {
  if (const std::optional<int64_t> ticks = ExactInt(value)) {
    std::string text;
    const bool fits = type.bit_width() == 64 || *ticks == static_cast<int32_t>(*ticks);
    return fits && !TimeText(type, *ticks, text) ? ticks : std::nullopt;
  }
  if (!value.is_string()) return std::nullopt;
  if (type.id() == arrow::Type::TIMESTAMP) {
    const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
    return TicksOfTimestamp(value.text(), timestamp.unit(), !timestamp.timezone().empty());
  }
  if (arrow::is_time(type.id()))
    return TicksOfTimestamp("1970-01-01T" + value.text(), static_cast<const arrow::TimeType&>(type).unit(),
                            false);
  const std::optional<int64_t> seconds = TicksOfTimestamp(value.text(), arrow::TimeUnit::SECOND, false);
  if (!seconds || *seconds % kDaySeconds != 0) return std::nullopt;
  return type.id() == arrow::Type::DATE32 ? *seconds / kDaySeconds : *seconds * 1000;
}

}  // namespace weir::record
