#include "profile/time_text.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/text.h"
#include "profile/number.h"

namespace weir::profile {
namespace {

constexpr std::array<std::string_view, 12> kMonthNames = {"january",   "february", "march",    "april",
                                                          "may",       "june",     "july",     "august",
                                                          "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kDayNames = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};

class TimeScanner {
 public:
  TimeScanner(std::string_view text, TimeText& time) : rest_(text), time_(time) {}

  bool Scan() {
    time_.pattern.clear();
    time_.style = {};
    Weekday();
    if (!Date() || month_ < 1 || month_ > 12 || day_ < 1 || day_ > 31) return false;
    if (!rest_.empty() && !(TimeOfDay() && Zone() && rest_.empty())) return false;
    const std::chrono::sys_days date = std::chrono::year(year_) / month_ / day_;
    time_.seconds = 86400.0 * static_cast<double>(date.time_since_epoch().count()) + second_of_day_;
    return true;
  }

 private:
  // Returns how many digits it took.
  int Digits(int& value) {
    int length = 0;
    for (value = 0; length < 9 && !rest_.empty() && IsDigit(rest_.front()); ++length) {
      value = value * 10 + (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    return length;
  }

  bool Literal(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    time_.pattern += text;
    return true;
  }

  std::string_view Word() const {
    size_t length = 0;
    while (length < rest_.size() && static_cast<unsigned>((rest_[length] | 0x20) - 'a') < 26) ++length;
    return rest_.substr(0, length);
  }

  static bool Begins(std::string_view name, std::string_view word) {
    return word.size() <= name.size() &&
           std::equal(word.begin(), word.end(), name.begin(), [](char a, char b) { return (a | 0x20) == b; });
  }

  void Weekday() {
    const std::string_view word = Word();
    if (word.size() != 3 || !rest_.substr(3).starts_with(", ")) return;
    if (std::none_of(kDayNames.begin(), kDayNames.end(), [&](auto name) { return Begins(name, word); }))
      return;
    rest_.remove_prefix(5);
    time_.pattern += "%a, ";
  }

  // Short and full names count as one format, because "May" is both.
  bool MonthName() {
    const std::string_view word = Word();
    for (size_t i = 0; word.size() >= 3 && i < kMonthNames.size(); ++i) {
      if (!Begins(kMonthNames[i], word)) continue;
      month_ = static_cast<int>(i) + 1;
      rest_.remove_prefix(word.size());
      time_.pattern += "%b";
      return true;
    }
    return false;
  }

  bool Part(int& value, std::string_view code) {
    const int length = Digits(value);
    time_.style.short_date |= length == 1;
    time_.pattern += code;
    return length == 1 || length == 2;
  }

  bool Year(bool may_be_short) {
    const int length = Digits(year_);
    time_.pattern += length == 2 ? "%y" : "%Y";
    if (length == 2) year_ += year_ < 69 ? 2000 : 1900;
    return length == 4 || (length == 2 && may_be_short);
  }

  bool Date() {
    if (MonthName())
      return Literal(" ") && Part(day_, "%d") && (Literal(", ") || Literal(" ")) && Year(false);
    int first = 0;
    const int length = Digits(first);
    const std::string_view separator = rest_.substr(0, 1);
    if (separator.empty() || std::string_view("-/. ").find(separator) == std::string_view::npos) return false;
    if (length == 4) {
      year_ = first;
      time_.pattern += "%Y";
      return separator != " " && Literal(separator) && Part(month_, "%m") && Literal(separator) &&
             Part(day_, "%d");
    }
    if (length != 1 && length != 2) return false;
    time_.style.short_date = length == 1;
    const bool named = rest_.size() > 1 && !IsDigit(rest_[1]);
    time_.pattern += named ? "%d" : "%1";
    Literal(separator);
    day_ = first;
    if (named) return MonthName() && Literal(separator) && Year(separator != " ");
    if (separator == " " || !Part(month_, "%2")) return false;
    time_.style.first_max = static_cast<uint8_t>(first);
    time_.style.second_max = static_cast<uint8_t>(month_);
    if (first <= 12) std::swap(day_, month_);
    return Literal(separator) && Year(separator == "/");
  }

  bool TimeOfDay() {
    if (!Literal("T") && !Literal(" ") && !Literal(", ")) return false;
    int hour = 0;
    int minute = 0;
    int second = 0;
    const int length = Digits(hour);
    time_.style.short_hour = length == 1;
    const size_t hour_code = time_.pattern.size() + 1;
    time_.pattern += "%H";
    if (length == 0 || hour > 24 || !Literal(":") || Digits(minute) != 2) return false;
    time_.pattern += "%M";
    if (Literal(":")) {
      if (Digits(second) != 2) return false;
      time_.pattern += "%S";
      if (rest_.starts_with('.')) {
        int fraction = 0;
        rest_.remove_prefix(1);
        time_.style.fraction = static_cast<uint8_t>(Digits(fraction));
      }
    }
    if (rest_.starts_with(" AM") || rest_.starts_with(" PM")) {
      hour = hour % 12 + (rest_[1] == 'P' ? 12 : 0);
      rest_.remove_prefix(3);
      time_.pattern[hour_code] = 'I';
      time_.pattern += " %p";
    }
    second_of_day_ = hour * 3600 + minute * 60 + second;
    return true;
  }

  bool Zone() {
    if (rest_.empty() || Literal("Z") || Literal(" UTC") || Literal(" GMT")) return true;
    Literal(" ");
    if (!rest_.starts_with('+') && !rest_.starts_with('-')) return false;
    rest_.remove_prefix(1);
    int offset = 0;
    const int length = Digits(offset);
    const bool colon = rest_.starts_with(':');
    time_.pattern += colon ? "%:z" : "%z";
    if (!colon) return length == 2 || length == 4;
    rest_.remove_prefix(1);
    return length == 2 && Digits(offset) == 2;
  }

  std::string_view rest_;
  TimeText& time_;
  int year_ = 0;
  int month_ = 0;
  int day_ = 0;
  int second_of_day_ = 0;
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
  return text.size() >= 6 && text.size() <= 40 && TimeScanner(text, time).Scan();
}

std::string SpellPattern(const std::string& pattern, const TimeStyle& style, bool day_first) {
  std::string spelt =
      ReplaceAll(ReplaceAll(pattern, "%1", day_first ? "%d" : "%m"), "%2", day_first ? "%m" : "%d");
  if (style.short_date) spelt = ReplaceAll(ReplaceAll(spelt, "%d", "%-d"), "%m", "%-m");
  if (style.short_hour) spelt = ReplaceAll(ReplaceAll(spelt, "%H", "%-H"), "%I", "%-I");
  if (style.fraction != 0) spelt = ReplaceAll(spelt, "%S", style.fraction <= 3 ? "%S.%3f" : "%S.%6f");
  return spelt;
}

std::optional<int> EpochExponent(double value) {
  for (int exponent = 0; exponent <= 9; exponent += 3, value /= 1000) {
    if (value >= 6.3e8 && value <= 4.1e9) return exponent;
  }
  return std::nullopt;
}

}  // namespace weir::profile
