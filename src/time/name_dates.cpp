#include "time/name_dates.h"

#include <array>
#include <span>
#include <vector>

#include "base/text.h"
#include "time/calendar.h"
#include "time/scanner.h"

namespace weir {
namespace {

// A run of digits or of letters.
struct NameToken {
  std::string_view text;
  int64_t number = -1;
  int month = 0;

  bool digits(size_t least, size_t most) const {
    return number >= 0 && text.size() >= least && text.size() <= most;
  }
  int64_t part(size_t at, size_t count) const { return ParseInt(text.substr(at, count)).value_or(0); }
};

using NameTokens = std::span<const NameToken>;

std::vector<NameToken> Tokenize(std::string_view name) {
  std::vector<NameToken> tokens;
  for (size_t at = 0, end = 0; at < name.size(); at = std::max(end, at + 1)) {
    const auto same_kind = IsTimeDigit(name[at]) ? IsTimeDigit : IsTimeLetter;
    for (end = at; end < name.size() && same_kind(name[end]);) ++end;
    const std::string_view text = name.substr(at, end - at);
    const bool ordinal = text == "st" || text == "nd" || text == "rd" || text == "th";
    if (!text.empty() && !ordinal)
      tokens.push_back({text, ParseInt(text).value_or(-1), MonthNamed(text).value_or(0)});
  }
  return tokens;
}

std::optional<Time> CivilDate(int64_t year, int64_t month, int64_t day) {
  const CivilTime date{static_cast<int>(year), static_cast<int>(month), static_cast<int>(day)};
  if (year < 1900 || year > 2199 || !date.exists()) return std::nullopt;
  return FromMillis(date.seconds() * 1000);
}

// The time of day that follows a date: T05, 05-30, 0530, 05_30_00 or 053000. A lone number without
// the T is more often a part or a version.
Duration TimeOfDay(NameTokens tokens) {
  const bool marked = !tokens.empty() && (tokens[0].text == "T" || tokens[0].text == "t");
  std::string digits;
  for (const NameToken& token : tokens.subspan(marked)) {
    if (token.number < 0 || token.text.size() % 2 != 0 || digits.size() >= 6) break;
    digits += token.text;
  }
  if (digits.size() < (marked ? 2U : 4U)) return {};
  digits.resize(6, '0');
  const NameToken time{digits};
  if (time.part(0, 2) > 23 || time.part(2, 2) > 59 || time.part(4, 2) > 59) return {};
  return std::chrono::seconds(time.part(0, 2) * 3600 + time.part(2, 2) * 60 + time.part(4, 2));
}

NameDate Certain(std::optional<Time> date) { return {date, date}; }

NameDate EitherOrder(int64_t first, int64_t second, int64_t year) {
  return {CivilDate(year, second, first), CivilDate(year, first, second)};
}

NameDate AtTime(NameDate date, Duration time) {
  if (date.day_first) *date.day_first += time;
  if (date.month_first) *date.month_first += time;
  return date;
}

NameDate InThreeTokens(NameTokens tokens) {
  if (tokens.size() < 3) return {};
  const NameToken &a = tokens[0], &b = tokens[1], &c = tokens[2];
  NameDate date;
  if (a.digits(4, 4) && c.digits(1, 2) && (b.month != 0 || b.digits(1, 2))) {
    date = Certain(CivilDate(a.number, b.month != 0 ? b.month : b.number, c.number));
  } else if (a.digits(1, 2) && b.month != 0 && (c.digits(4, 4) || c.digits(2, 2))) {
    date = Certain(CivilDate(c.number + (c.digits(2, 2) ? 2000 : 0), b.month, a.number));
  } else if (a.month != 0 && b.digits(1, 2) && c.digits(4, 4)) {
    date = Certain(CivilDate(c.number, a.month, b.number));
  }
  return AtTime(date, TimeOfDay(tokens.subspan(3)));
}

NameDate YearLast(NameTokens tokens) {
  if (tokens.size() < 3 || !tokens[0].digits(1, 2) || !tokens[1].digits(1, 2) || !tokens[2].digits(4, 4))
    return {};
  return AtTime(EitherOrder(tokens[0].number, tokens[1].number, tokens[2].number),
                TimeOfDay(tokens.subspan(3)));
}

NameDate InOneToken(NameTokens tokens) {
  const NameToken& token = tokens[0];
  if (token.digits(8, 14) && token.text.size() % 2 == 0) {
    const std::optional<Time> date = CivilDate(token.part(0, 4), token.part(4, 2), token.part(6, 2));
    const std::array<NameToken, 2> time = {NameToken{"T"}, NameToken{token.text.substr(8), 0}};
    if (date) return Certain(*date + (token.digits(8, 8) ? TimeOfDay(tokens.subspan(1)) : TimeOfDay(time)));
  }
  if (token.digits(8, 8)) {
    return AtTime(EitherOrder(token.part(0, 2), token.part(2, 2), token.part(4, 4)),
                  TimeOfDay(tokens.subspan(1)));
  }
  // Seconds or milliseconds since 1970, from 2011 to 2033.
  if ((token.digits(10, 10) || token.digits(13, 13)) && token.part(0, 2) >= 13 && token.part(0, 2) <= 19) {
    if (token.digits(13, 13)) return Certain(FromMillis(token.number));
    const bool fraction = tokens.size() > 1 && tokens[1].number >= 0 && *token.text.end() == '.' &&
                          tokens[1].text.begin() == token.text.end() + 1;
    const std::string millis = fraction ? std::string(tokens[1].text) + "00" : "000";
    return Certain(FromMillis(token.number * 1000 + NameToken{millis}.part(0, 3)));
  }
  return {};
}

NameDate MonthOnly(NameTokens tokens) {
  if (tokens.size() < 2) return {};
  const NameToken &a = tokens[0], &b = tokens[1];
  if (a.digits(4, 4) && (b.month != 0 || b.digits(2, 2)) && (tokens.size() == 2 || tokens[2].number < 0)) {
    return Certain(CivilDate(a.number, b.month != 0 ? b.month : b.number, 1));
  }
  return a.month != 0 && b.digits(4, 4) ? Certain(CivilDate(b.number, a.month, 1)) : NameDate();
}

// The number in a partition such as month=11.
std::optional<int64_t> Partition(NameTokens tokens, std::string_view key) {
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at + 1].digits(1, 4) && *tokens[at].text.end() == '=' && ToLower(tokens[at].text) == key)
      return tokens[at + 1].number;
  }
  return std::nullopt;
}

NameDate InTokens(NameTokens tokens) {
  const std::optional<int64_t> year = Partition(tokens, "year");
  const std::optional<int64_t> month = Partition(tokens, "month");
  const std::optional<int64_t> day = Partition(tokens, "day");
  if (year && month && day) return Certain(CivilDate(*year, *month, *day));
  for (const auto spelling : {InThreeTokens, YearLast, InOneToken, MonthOnly}) {
    for (size_t at = 0; at < tokens.size(); ++at) {
      const NameDate date = spelling(tokens.subspan(at));
      if (date.day_first || date.month_first) return date;
    }
  }
  return year && month ? Certain(CivilDate(*year, *month, 1)) : NameDate();
}

}  // namespace

NameDate FindDateInName(std::string_view name) {
  const std::vector<NameToken> tokens = Tokenize(name);
  const NameDate date = InTokens(tokens);
  const bool has_time =
      date.day_first && *date.day_first != std::chrono::floor<std::chrono::days>(*date.day_first);
  return AtTime(date, std::chrono::hours(has_time ? 0 : Partition(tokens, "hour").value_or(0)));
}

}  // namespace weir
