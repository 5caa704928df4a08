#include "record/workbook_cells.h"

#include <fmt/chrono.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "record/encoding.h"
#include "time/time.h"

namespace weir::record {
namespace {

constexpr double kDayMillis = 86400e3;
constexpr double kSerialOf1970 = 25569;
constexpr double kDaysTo1904 = 1462;
constexpr double kLastSerial = 2958465;  // 9999-12-31
constexpr double kFirstTrueSerial = 61;  // Excel has a 29 February 1900.

std::string FewestDigits(double number) {
  std::array<char, 400> digits;
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr};
}

// The letters of a format's first section, without what is quoted, escaped or in brackets.
std::string FormatLetters(std::string_view code) {
  std::string letters;
  for (size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    if (code[at] == '"' || code[at] == '[') {
      at = std::min(code.find(code[at] == '"' ? '"' : ']', at + 1), code.size());
    } else if (code[at] == '\\' || code[at] == '_' || code[at] == '*') {
      ++at;
    } else {
      letters += code[at];
    }
  }
  return ToLower(letters);
}

}  // namespace

CellStyle StyleOfFormat(int64_t id, std::string_view code) {
  if (code.empty()) {
    if (id == 22) return CellStyle::kDateAndTime;
    if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47) return CellStyle::kTime;
    const bool date = (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58);
    return date ? CellStyle::kDate : CellStyle::kNumber;
  }
  if (ToLower(code).find("[h") != std::string::npos) return CellStyle::kNumber;  // A duration, in days.
  const std::string letters = FormatLetters(code);
  const bool date = letters.find_first_of("yd") != std::string::npos;
  const bool time = letters.find_first_of("hs") != std::string::npos && letters != "standard";
  if (date && time) return CellStyle::kDateAndTime;
  if (time) return CellStyle::kTime;
  return (date && letters != "standard") || letters.starts_with("mmm") ? CellStyle::kDate
                                                                       : CellStyle::kNumber;
}

std::string CellText(std::string stored, CellStyle style, bool from_1904) {
  const std::optional<double> number = ParseDouble(stored);
  if (!number) return stored;
  if (style == CellStyle::kNumber || *number < 0 || *number > kLastSerial + 1)
    return stored.find_first_of(".eE") == std::string::npos ? stored : FewestDigits(*number);
  const double serial = *number + (from_1904 ? kDaysTo1904 : (*number < kFirstTrueSerial ? 1 : 0));
  const int64_t millis = std::llround((serial - kSerialOf1970) * kDayMillis);
  const int64_t fraction = (millis % 1000 + 1000) % 1000;
  std::string text = fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime((millis - fraction) / 1000));
  if (fraction != 0) text += fmt::format(".{:03}", fraction);
  if (style == CellStyle::kTime && *number < 1) return text.substr(11);
  return style == CellStyle::kDate && text.ends_with("T00:00:00") ? text.substr(0, 10) : text;
}

std::optional<NumberCell> CellOfText(std::string_view text) {
  std::optional<NumberCell> cell;
  if (const std::optional<double> number = IsJsonNumber(text) ? ParseDouble(text) : std::nullopt) {
    cell = {FewestDigits(*number), CellStyle::kNumber};
  } else if (const std::optional<Time> time = ParseTime(text)) {
    cell = {FewestDigits(static_cast<double>(ToMillis(*time)) / kDayMillis + kSerialOf1970),
            text.size() == 10 ? CellStyle::kDate : CellStyle::kDateAndTime};
  } else if (const std::optional<Time> clock = ParseTime(fmt::format("1970-01-01T{}", text))) {
    cell = {FewestDigits(static_cast<double>(ToMillis(*clock)) / kDayMillis), CellStyle::kTime};
  }
  return cell && CellText(cell->stored, cell->style, false) == text ? cell : std::nullopt;
}

std::string UnescapeCell(std::string text) {
  for (size_t at = text.find("_x"); at != std::string::npos && at + 7 <= text.size();
       at = text.find("_x", at + 1)) {
    uint32_t code = 0;
    if (text[at + 6] != '_' || std::from_chars(&text[at + 2], &text[at + 6], code, 16).ptr != &text[at + 6])
      continue;
    std::string character;
    AppendUtf8(code, character);
    text.replace(at, 7, character);
  }
  return text;
}

std::string EscapeCell(std::string_view text) {
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<uint8_t>(text[at]);
    if (std::string_view("&<>\"\r\n\t").find(text[at]) != std::string_view::npos) {
      escaped += fmt::format("&#{};", byte);
    } else if (byte < ' ' || (text.substr(at, 2) == "_x" && at + 6 < text.size() && text[at + 6] == '_')) {
      escaped += fmt::format("_x{:04X}_", byte);
    } else {
      escaped += text[at];
    }
  }
  return escaped;
}

}  // namespace weir::record
