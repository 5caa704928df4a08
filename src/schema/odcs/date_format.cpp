#include "schema/date_format.h"

#include <algorithm>
#include <cctype>

namespace weir::schema {
namespace {

std::optional<int> TakeDigits(std::string_view& text, size_t fewest, size_t most) {
  int number = 0;
  size_t count = 0;
  for (; count < std::min(most, text.size()) && text[count] >= '0' && text[count] <= '9'; ++count) {
    number = number * 10 + (text[count] - '0');
  }
  text.remove_prefix(count);
  return count < fewest ? std::nullopt : std::optional(number);
}

bool TakeCharacter(std::string_view& text, char wanted) {
  const bool there = text.starts_with(wanted);
  if (there) text.remove_prefix(1);
  return there;
}

// In minutes. Z, +10, +1000 and +10:00 are all taken, as the standard's own examples need.
std::optional<int> TakeOffset(std::string_view& text) {
  if (TakeCharacter(text, 'Z')) return 0;
  const bool west = TakeCharacter(text, '-');
  const auto hours = west || TakeCharacter(text, '+') ? TakeDigits(text, 2, 2) : std::nullopt;
  if (!hours) return std::nullopt;
  TakeCharacter(text, ':');
  return (west ? -1 : 1) * (*hours * 60 + *TakeDigits(text, 0, 2));
}

}  // namespace

std::optional<DateFormat> DateFormat::Parse(std::string_view pattern) {
  DateFormat format;
  format.pattern_ = pattern;
  bool quoted = false;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (c == '\'') {
      quoted = !quoted;
    } else if (quoted || (std::isalpha(static_cast<unsigned char>(c)) == 0 && c != '[' && c != '%')) {
      format.parts_.push_back({.literal = c});
    } else {
      const size_t width = std::min(pattern.find_first_not_of(c, i), pattern.size()) - i;
      const bool known = std::string_view("yuMdHmsSXxZ").find(c) != std::string_view::npos;
      if (!known || width > (c == 'M' ? 2 : 9)) return std::nullopt;
      format.parts_.push_back({.letter = c, .width = width});
      i += width - 1;
    }
  }
  return format;
}

std::optional<Moment> DateFormat::Read(std::string_view text) const {
  struct {
    int year = 1970, month = 1, day = 1, hour = 0, minute = 0, second = 0, millis = 0, offset = 0;
  } at;
  bool zoned = false;
  for (const auto& [letter, width, literal] : parts_) {
    if (letter == 0) {
      if (!TakeCharacter(text, literal)) return std::nullopt;
      continue;
    }
    const bool zone = letter == 'X' || letter == 'x' || letter == 'Z';
    const size_t most = width > 1 || letter == 'S' ? width : (letter == 'y' || letter == 'u' ? 4 : 2);
    std::optional<int> number = zone ? TakeOffset(text) : TakeDigits(text, width, most);
    if (!number) return std::nullopt;
    zoned = zoned || zone;
    switch (letter) {
      case 'y':
      case 'u':
        at.year = *number + (width == 2 ? 2000 : 0);
        break;
      case 'M':
        at.month = *number;
        break;
      case 'd':
        at.day = *number;
        break;
      case 'H':
        at.hour = *number;
        break;
      case 'm':
        at.minute = *number;
        break;
      case 's':
        at.second = *number;
        break;
      case 'S':
        at.millis = *number;
        for (size_t digits = width; digits < 3; ++digits) at.millis *= 10;
        for (size_t digits = width; digits > 3; --digits) at.millis /= 10;
        break;
      default:
        at.offset = *number;
    }
  }
  const auto date = std::chrono::year(at.year) / at.month / at.day;
  if (!text.empty() || !date.ok() || at.hour > 23 || at.minute > 59 || at.second > 60) return std::nullopt;
  const std::chrono::seconds in_day((at.hour * 60 + at.minute - at.offset) * 60 + at.second);
  return Moment{Time(std::chrono::sys_days(date)) + in_day + Duration(at.millis), zoned};
}

std::optional<Moment> ReadIsoMoment(std::string_view text, bool time_of_day) {
  const std::string whole = (time_of_day ? "1970-01-01T" : "") + std::string(text);
  const auto time = ParseTime(whole);
  if (!time) return std::nullopt;
  constexpr size_t kDateLength = 10;
  return Moment{*time, whole.find_first_of("Zz+-", kDateLength) != std::string::npos};
}

}  // namespace weir::schema
