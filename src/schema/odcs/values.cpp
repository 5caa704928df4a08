#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "schema/contract.h"

namespace weir::schema {
namespace {

std::optional<long double> ContractNumber(const ContractValue& value) {
  if (value.type != (value.typed ? Json::Type::kNumber : Json::Type::kString)) return std::nullopt;
  const std::string_view text = Trim(value.text);
  if (const auto whole = ParseInt(text)) return *whole;
  return ParseDouble(text);
}

bool WithinBounds(const ContractField& field, long double number) {
  const auto& low = field.minimum;
  const auto& high = field.maximum;
  return (!low || number > low->value || (!low->exclusive && number == low->value)) &&
         (!high || number < high->value || (!high->exclusive && number == high->value));
}

std::optional<Clause> BrokenByNumber(const ContractField& field, const ContractValue& value) {
  const auto number = ContractNumber(value);
  if (!number || (field.type == ContractField::Type::kInteger && std::floor(*number) != *number))
    return Clause::kType;
  if (!WithinBounds(field, *number)) return Clause::kRange;
  if (!field.multiple_of) return std::nullopt;
  // 19.99 is a multiple of 0.01, though neither is exact in binary.
  const long double times = *number / *field.multiple_of;
  const bool exact = std::floor(*field.multiple_of) == *field.multiple_of;
  if (std::fabs(times - std::round(times)) > (exact ? 0 : std::fabs(times) * 1e-15L))
    return Clause::kMultiple;
  return std::nullopt;
}

std::optional<Clause> BrokenByString(const ContractField& field, const ContractValue& value) {
  if (value.type != Json::Type::kString) return Clause::kType;
  if (!field.size.Contains(std::ranges::count_if(value.text, [](char c) { return (c & 0xC0) != 0x80; })))
    return Clause::kSize;
  if (field.pattern && !field.pattern->FoundIn(value.text)) return Clause::kPattern;
  if (field.format_pattern && !field.format_pattern->FoundIn(value.text)) return Clause::kFormat;
  return std::nullopt;
}

std::optional<Clause> BrokenByMoment(const ContractField& field, const ContractValue& value) {
  const auto moment = MomentOf(field, value);
  if (!moment) return Clause::kType;
  if (field.zoned && value.type == Json::Type::kString && moment->zoned != *field.zoned) return Clause::kZone;
  if (!WithinBounds(field, static_cast<long double>(ToMillis(moment->time)))) return Clause::kRange;
  return std::nullopt;
}

// A count since 1970, or since midnight, in the coarsest unit that puts it in reach.
Moment MomentOfNumber(ContractField::Type type, long double number) {
  constexpr long double kDayMillis = 86'400'000;
  constexpr long double kYear5000Millis = 1e14L;
  const bool days = type == ContractField::Type::kDate && std::fabs(number) < 1e6L;
  long double millis = number * (type == ContractField::Type::kTime ? 1 : (days ? kDayMillis : 1000));
  while (std::fabs(millis) > (type == ContractField::Type::kTime ? kDayMillis : kYear5000Millis))
    millis /= 1000;
  return {FromMillis(static_cast<int64_t>(millis)), true};
}

// A reading that the zone skips or repeats is still of the field's type, and gets the earlier offset.
std::optional<Moment> MomentOfText(const ContractField& field, std::optional<WrittenTime> time) {
  if (!time) return std::nullopt;
  const bool zoned = time->offset.has_value();
  if (!zoned) time->offset = field.default_zone.OffsetsOf(*time).before;
  return Moment{time->instant(), zoned};
}

std::string ShowBound(const ContractField& field, long double value) {
  if (field.temporal()) {
    const std::string text = FormatTime(FromMillis(static_cast<int64_t>(value)));
    if (field.type == ContractField::Type::kTime) return text.substr(11, text.size() - 12);
    return text.ends_with("T00:00:00Z") ? text.substr(0, 10) : text;
  }
  return std::floor(value) == value && std::fabs(value) < 2e19L
             ? fmt::format("{:.0f}", value)
             : fmt::format("{}", static_cast<double>(value));
}

std::string RangeDemand(const ContractField& field) {
  std::vector<std::string> parts;
  if (const auto& low = field.minimum)
    parts.push_back((low->exclusive ? "above " : "at least ") + ShowBound(field, low->value));
  if (const auto& high = field.maximum)
    parts.push_back((high->exclusive ? "below " : "at most ") + ShowBound(field, high->value));
  return Join(parts, " and ");
}

std::string SizeDemand(const ContractField& field) {
  using enum ContractField::Type;
  const std::string_view noun =
      field.type == kString ? "characters" : (field.type == kArray ? "items" : "properties");
  const auto [min, max] = field.size;
  if (max == SIZE_MAX) return min == 0 ? "" : fmt::format("at least {} {} long", min, noun);
  return min == max ? fmt::format("{} {} long", min, noun) : fmt::format("{} to {} {} long", min, max, noun);
}

}  // namespace

std::string_view Name(ContractField::Type type) {
  return std::array{"",       "string",  "date",    "timestamp", "time",
                    "number", "integer", "boolean", "object",    "array"}
      .at(static_cast<size_t>(type));
}

std::string_view Name(Clause clause) {
  return std::array{"type", "size", "pattern", "format", "range", "multipleOf", "timezone"}.at(
      static_cast<size_t>(clause));
}

std::optional<WrittenTime> ReadIsoTime(const ContractField& field, std::string_view text) {
  return ReadRfc3339(field.type == ContractField::Type::kTime ? "1970-01-01T" + std::string(text) : text);
}

std::optional<Moment> MomentOf(const ContractField& field, const ContractValue& value) {
  if (value.type != Json::Type::kString && value.type != Json::Type::kNumber) return std::nullopt;
  if (field.date_format) {
    const auto moment = MomentOfText(field, field.date_format->Read(value.text));
    if (moment || !value.binary || value.type == Json::Type::kString) return moment;
  }
  if (const auto number = ContractNumber(value)) return MomentOfNumber(field.type, *number);
  return MomentOfText(field, ReadIsoTime(field, value.text));
}

std::optional<Clause> FirstBroken(const ContractField& field, const ContractValue& value) {
  using enum ContractField::Type;
  const auto type_if = [](bool wrong) { return wrong ? std::optional(Clause::kType) : std::nullopt; };
  switch (field.type) {
    case kAny:
      return std::nullopt;
    case kString:
      return BrokenByString(field, value);
    case kDate:
    case kTimestamp:
    case kTime:
      // Protobuf's Timestamp and Date are messages.
      return value.binary && value.type == Json::Type::kObject ? std::nullopt : BrokenByMoment(field, value);
    case kNumber:
    case kInteger:
      return BrokenByNumber(field, value);
    case kBoolean:
      if (value.typed) return type_if(value.type != Json::Type::kBool);
      return type_if(
          std::string_view(" true false t f yes no y n 1 0 ").find(" " + ToLower(value.text) + " ") ==
          std::string_view::npos);
    case kObject:
    case kArray:
      if (!value.typed) return type_if(!value.text.starts_with(field.type == kObject ? '{' : '['));
      if (value.type != (field.type == kObject ? Json::Type::kObject : Json::Type::kArray))
        return Clause::kType;
      return field.size.Contains(value.size) ? std::nullopt : std::optional(Clause::kSize);
  }
  return std::nullopt;
}

std::string Demand(const ContractField& field, Clause clause) {
  const std::string_view type = Name(field.type);
  switch (clause) {
    case Clause::kType:
      if (type.empty()) return {};
      return fmt::format("{} {}{}", type.find_first_of("aio") == 0 ? "an" : "a", type,
                         field.date_format ? " written as " + field.date_format->text() : "");
    case Clause::kSize:
      return SizeDemand(field);
    case Clause::kPattern:
      return field.pattern ? "a match of " + field.pattern->text() : "";
    case Clause::kFormat:
      return field.format.empty() ? "" : "in the format " + field.format;
    case Clause::kRange:
      return RangeDemand(field);
    case Clause::kMultiple:
      return field.multiple_of ? "a multiple of " + ShowBound(field, *field.multiple_of) : "";
    case Clause::kZone:
      return !field.zoned ? "" : (*field.zoned ? "written with a time zone" : "written without a time zone");
  }
  return {};
}

}  // namespace weir::schema
