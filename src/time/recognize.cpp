#include "time/recognize.h"

#include <algorithm>

#include "base/text.h"
#include "time/calendar.h"
#include "time/scanner.h"

namespace weir {
namespace {

class TimeRecognizer : TimeScanner {
 public:
  TimeRecognizer(std::string_view text, TimeText& time) : TimeScanner{text}, time_(time) {}

  bool Scan() {
    time_.pattern.clear();
    time_.style = {};
    Weekday();
    if (!Date() || at_.month < 1 || at_.month > 12 || at_.day < 1 || at_.day > 31) return false;
    if (!rest.empty() && !(TimeOfDay() && ZoneSuffix() && rest.empty())) return false;
    time_.seconds = static_cast<double>(at_.seconds());
    return true;
  }

 private:
  bool Literal(std::string_view text) {
    if (!Take(text)) return false;
    time_.pattern += text;
    return true;
  }

  void Weekday() {
    if (rest.substr(3, 2) != ", " || !WeekdayNamed(Word())) return;
    rest.remove_prefix(5);
    time_.pattern += "%a, ";
  }

  // Short and full names count as one format, because "May" is both.
  bool NamedMonth() {
    const std::string_view word = Word();
    if (word.empty()) return false;
    at_.month = MonthNamed(word).value_or(0);
    if (at_.month == 0) return false;
    rest.remove_prefix(word.size());
    time_.pattern += "%b";
    return true;
  }

  bool Part(int& value, std::string_view code) {
    const int length = Digits(value);
    time_.style.short_date |= length == 1;
    time_.pattern += code;
    return length == 1 || length == 2;
  }

  bool Year(bool may_be_short) {
    const int length = Digits(at_.year);
    time_.pattern += length == 2 ? "%y" : "%Y";
    if (length == 2) at_.year = YearOfTwoDigits(at_.year);
    return length == 4 || (length == 2 && may_be_short);
  }

  bool Date() {
    if (NamedMonth())
      return Literal(" ") && Part(at_.day, "%d") && (Literal(", ") || Literal(" ")) && Year(false);
    int first = 0;
    const int length = Digits(first);
    const std::string_view separator = rest.substr(0, 1);
    if (separator.empty() || std::string_view("-/. ").find(separator) == std::string_view::npos) return false;
    if (length == 4) {
      at_.year = first;
      time_.pattern += "%Y";
      return separator != " " && Literal(separator) && Part(at_.month, "%m") && Literal(separator) &&
             Part(at_.day, "%d");
    }
    if (length != 1 && length != 2) return false;
    time_.style.short_date = length == 1;
    const bool named = rest.size() > 1 && !IsTimeDigit(rest[1]);
    time_.pattern += named ? "%d" : "%1";
    Literal(separator);
    at_.day = first;
    if (named) return NamedMonth() && Literal(separator) && Year(separator != " ");
    if (separator == " " || !Part(at_.month, "%2")) return false;
    time_.style.first_max = static_cast<uint8_t>(first);
    time_.style.second_max = static_cast<uint8_t>(at_.month);
    if (first <= 12) std::swap(at_.day, at_.month);
    return Literal(separator) && Year(separator == "/");
  }

  bool TimeOfDay() {
    if (!Literal("T") && !Literal(" ") && !Literal(", ")) return false;
    const int length = Digits(at_.hour);
    time_.style.short_hour = length == 1;
    const size_t hour_code = time_.pattern.size() + 1;
    time_.pattern += "%H";
    if (length == 0 || at_.hour > 24 || !Literal(":") || Digits(at_.minute) != 2) return false;
    time_.pattern += "%M";
    if (Literal(":")) {
      if (Digits(at_.second) != 2) return false;
      time_.pattern += "%S";
      if (int fraction = 0; Take(".")) time_.style.fraction = static_cast<uint8_t>(Digits(fraction));
    }
    if (rest.starts_with(" AM") || rest.starts_with(" PM")) {
      at_.hour = at_.hour % 12 + (rest[1] == 'P' ? 12 : 0);
      rest.remove_prefix(3);
      time_.pattern[hour_code] = 'I';
      time_.pattern += " %p";
    }
    return true;
  }

  bool ZoneSuffix() {
    if (rest.empty() || Literal("Z") || Literal(" UTC") || Literal(" GMT")) return true;
    Literal(" ");
    if (!Take("+") && !Take("-")) return false;
    int offset = 0;
    const int length = Digits(offset);
    const bool colon = Take(":");
    time_.pattern += colon ? "%:z" : "%z";
    return colon ? length == 2 && Digits(offset) == 2 : length == 2 || length == 4;
  }

  TimeText& time_;
  CivilTime at_;
};

}  // namespace

void TimeStyle::Merge(const TimeStyle& other) {
  first_max = std::max(first_max, other.first_max);
  second_max = std::max(second_max, other.second_max);
  fraction = std::max(fraction, other.fraction);
  short_date |= other.short_date;
  short_hour |= other.short_hour;
}

std::optional<bool> TimeStyle::DayFirst() const {
  if ((first_max > 12) == (second_max > 12)) return std::nullopt;
  return first_max > 12;
}

bool ReadTime(std::string_view text, TimeText& time) {
  return text.size() >= 6 && text.size() <= 40 && TimeRecognizer(text, time).Scan();
}

std::string SpellPattern(const std::string& pattern, const TimeStyle& style, bool day_first) {
  std::string spelt =
      ReplaceAll(ReplaceAll(pattern, "%1", day_first ? "%d" : "%m"), "%2", day_first ? "%m" : "%d");
  if (style.short_date) spelt = ReplaceAll(ReplaceAll(spelt, "%d", "%-d"), "%m", "%-m");
  if (style.short_hour) spelt = ReplaceAll(ReplaceAll(spelt, "%H", "%-H"), "%I", "%-I");
  if (style.fraction != 0) spelt = ReplaceAll(spelt, "%S", style.fraction <= 3 ? "%S.%3f" : "%S.%6f");
  return spelt;
}

}  // namespace weir
