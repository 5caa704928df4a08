#include "time/format.h"

#include <algorithm>
#include <array>

#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"
#include "time/scanner.h"

namespace weir {
namespace {

using Piece = TimeFormat::Piece;

constexpr auto kUnixNames = std::to_array<std::string_view>({"unix_s", "unix_ms", "unix_us", "unix_ns"});
constexpr int64_t kExcelDayZero = -25569;       // 1899-12-30
constexpr int64_t kFirstSecond = -62135596800;  // Of the year 1.
constexpr int64_t kLastSecond = 253402300799;   // Of the year 9999.

constexpr char kYearOf2000s = 'u';  // Java's yy, for which strftime has no directive.

struct TimeParts : CivilTime {
  std::optional<bool> afternoon;  // On a 12-hour clock.
  int32_t nanoseconds = 0;
  std::optional<int> offset;

  std::optional<WrittenTime> Join() {
    if (afternoon) {
      if (hour < 1 || hour > 12) return std::nullopt;
      hour = hour % 12 + (*afternoon ? 12 : 0);
    }
    if (!exists()) return std::nullopt;
    return WrittenTime{seconds(), nanoseconds, offset};
  }
};

bool TakeName(TimeScanner& in, std::string_view name) {
  if (!StartsWithLetters(in.rest, name)) name = name.substr(0, 3);
  if (!StartsWithLetters(in.rest, name)) return false;
  in.rest.remove_prefix(name.size());
  return true;
}

bool ReadPiece(const Piece& piece, TimeScanner& in, TimeParts& parts) {
  const auto digits = [&](int& number) { return in.Digits(number, piece.most) >= piece.fewest; };
  switch (piece.directive) {
    case 'Y':
      return digits(parts.year);
    case 'y':
    case kYearOf2000s:
      if (!digits(parts.year)) return false;
      parts.year = piece.directive == 'y' ? YearOfTwoDigits(parts.year) : parts.year + 2000;
      return true;
    case 'm':
      return digits(parts.month);
    case 'd':
      return digits(parts.day);
    case 'H':
    case 'I':
      return digits(parts.hour);
    case 'M':
      return digits(parts.minute);
    case 'S':
      return digits(parts.second);
    case 'f':
      return in.Fraction(parts.nanoseconds, piece.most) >= piece.fewest;
    case '.':
      return !in.Take(".") || in.Fraction(parts.nanoseconds) > 0;
    case 'p':
      parts.afternoon = TakeName(in, "PM");
      return *parts.afternoon || TakeName(in, "AM");
    case 'b':
    case 'B':
      parts.month = MonthNamed(in.Word().substr(0, 3)).value_or(0);
      return parts.month != 0 && TakeName(in, MonthName(parts.month));
    case 'a':
    case 'A': {
      const std::optional<int> weekday = WeekdayNamed(in.Word().substr(0, 3));
      return weekday && TakeName(in, WeekdayName(*weekday));
    }
    case 'z':
    case 'Z':
      return in.Offset(parts.offset);
    default:
      return in.Take({&piece.literal, 1});
  }
}

std::string WriteFraction(int nanoseconds, int width) {
  const std::string digits = fmt::format("{:09}", nanoseconds);
  if (width == 0) width = nanoseconds % 1'000'000 == 0 ? 3 : nanoseconds % 1000 == 0 ? 6 : 9;
  return digits.substr(0, width);
}

std::string WritePiece(const Piece& piece, const CivilTime& civil, const WrittenTime& time) {
  const auto two = [&](int number) { return fmt::format("{:0{}}", number, piece.padded ? 2 : 1); };
  const size_t name_length = piece.directive == 'a' || piece.directive == 'b' ? 3 : std::string_view::npos;
  switch (piece.directive) {
    case 'Y':
      return fmt::format("{:04}", civil.year);
    case 'y':
      return fmt::format("{:02}", civil.year % 100);
    case 'm':
      return two(civil.month);
    case 'd':
      return two(civil.day);
    case 'H':
      return two(civil.hour);
    case 'I':
      return two((civil.hour + 11) % 12 + 1);
    case 'M':
      return two(civil.minute);
    case 'S':
      return two(civil.second);
    case 'f':
      return WriteFraction(time.nanoseconds, piece.width);
    case '.':
      return time.nanoseconds == 0 ? "" : "." + WriteFraction(time.nanoseconds, 0);
    case 'p':
      return civil.hour < 12 ? "AM" : "PM";
    case 'b':
    case 'B':
      return std::string(MonthName(civil.month).substr(0, name_length));
    case 'a':
    case 'A':
      return std::string(WeekdayName(WeekdayOf(FromMillis(time.seconds * 1000))).substr(0, name_length));
    case 'z':
    case 'Z': {
      const int minutes = time.offset.value_or(0) / 60;
      if (piece.directive == 'Z' && minutes == 0) return "Z";
      return fmt::format("{}{:02}{}{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                         piece.colon || piece.directive == 'Z' ? ":" : "", std::abs(minutes) % 60);
    }
    default:
      return {piece.literal};
  }
}

// `rest` starts after the %.
Piece ReadDirective(std::string_view& rest, std::string_view pattern) {
  if (rest.starts_with(".f")) {
    rest.remove_prefix(2);
    return {.directive = '.'};
  }
  Piece piece{.padded = !rest.starts_with('-'), .colon = rest.starts_with(':')};
  if (!rest.empty() && rest[0] >= '1' && rest[0] <= '9') piece.width = rest[0] - '0';
  if (!piece.padded || piece.colon || piece.width > 0) rest.remove_prefix(1);
  if (rest.empty() || std::string_view("YymdHIMSfpbBaAzZ%").find(rest[0]) == std::string_view::npos) {
    Fail(ErrorCode::kInvalid,
         "{} has a % that is none of %Y %y %m %d %H %I %p %M %S %f %.f %b %B %a %A %z %Z", pattern);
  }
  (rest[0] == '%' ? piece.literal : piece.directive) = rest[0];
  if (rest[0] == 'Y' || rest[0] == 'y') piece.fewest = piece.most = rest[0] == 'Y' ? 4 : 2;
  if (rest[0] == 'f') piece.most = 9;
  rest.remove_prefix(1);
  return piece;
}

std::optional<WrittenTime> ReadUnix(std::string_view text, int digits) {
  const std::optional<Decimal> count = Decimal::Parse(text);
  if (!count) return std::nullopt;
  const std::string exact =
      count->Times(*Decimal::Parse(fmt::format("1e-{}", digits))).Rounded(9, Rounding::kDown).str();
  const std::optional<int64_t> seconds = ParseInt(exact.substr(0, exact.size() - 10));
  if (!seconds || *seconds <= kFirstSecond || *seconds > kLastSecond) return std::nullopt;
  const auto fraction = static_cast<int32_t>(ParseInt(exact.substr(exact.size() - 9)).value_or(0));
  if (exact[0] == '-' && fraction > 0) return WrittenTime{*seconds - 1, 1'000'000'000 - fraction, 0};
  return WrittenTime{*seconds, fraction, 0};
}

std::string WriteUnix(const WrittenTime& time, int digits) {
  int64_t unit = 1'000'000'000;
  for (int i = 0; i < digits; ++i) unit /= 10;
  // Nanoseconds pass 64 bits in 2262.
  __extension__ using Wide = __int128;
  return fmt::format("{}", Wide{time.seconds} * (1'000'000'000 / unit) + time.nanoseconds / unit);
}

std::optional<WrittenTime> ReadDays(std::string_view text, int64_t day_zero) {
  const std::optional<Decimal> days = Decimal::Parse(text);
  if (!days) return std::nullopt;
  const std::optional<int64_t> seconds =
      ParseInt(days->Times(*Decimal::Parse("86400")).Rounded(0, Rounding::kNearest).str());
  const int64_t zero = day_zero * kSecondsInDay;
  if (!seconds || *seconds < kFirstSecond - zero || *seconds > kLastSecond - zero) return std::nullopt;
  return WrittenTime{*seconds + zero};
}

// Only Excel's count has the time of day.
std::string WriteDays(const WrittenTime& time, int64_t day_zero) {
  const std::chrono::seconds since(time.seconds - day_zero * kSecondsInDay);
  if (day_zero != kExcelDayZero) return std::to_string(std::chrono::floor<std::chrono::days>(since).count());
  return Decimal::Parse(std::to_string(since.count()))->Over(*Decimal::Parse("86400")).Trimmed().str();
}

}  // namespace

TimeFormat::TimeFormat(std::string_view text) : text_(text) {
  if (const auto* name = std::find(kUnixNames.begin(), kUnixNames.end(), text); name != kUnixNames.end()) {
    unix_digits_ = 3 * static_cast<int>(name - kUnixNames.begin());
    return;
  }
  if (text == "unix_days" || text == "excel_days") {
    day_zero_ = text == "excel_days" ? kExcelDayZero : 0;
    return;
  }
  std::string_view rest = text == "rfc3339" ? "%Y-%m-%dT%H:%M:%S%.f%Z" : text;
  if (rest.find('%') == std::string_view::npos) {
    Fail(ErrorCode::kInvalid,
         "{} is no time format; write a pattern such as %Y-%m-%d, or rfc3339, unix_s, unix_ms, unix_us, "
         "unix_ns, unix_days or excel_days",
         text);
  }
  while (!rest.empty()) {
    const char c = rest[0];
    rest.remove_prefix(1);
    if (c == '%' && (rest.starts_with('F') || rest.starts_with('T'))) {
      const TimeFormat shorthand(rest[0] == 'F' ? "%Y-%m-%d" : "%H:%M:%S");
      pieces_.insert(pieces_.end(), shorthand.pieces_.begin(), shorthand.pieces_.end());
      rest.remove_prefix(1);
    } else {
      pieces_.push_back(c == '%' ? ReadDirective(rest, text) : Piece{.literal = c});
    }
  }
}

std::optional<TimeFormat> TimeFormat::FromJava(std::string_view pattern) {
  constexpr std::string_view kLetters = "yuMdHmsSXxZ";
  constexpr std::string_view kDirectives = "YYmdHMSfzzz";
  TimeFormat format;
  format.text_ = pattern;
  bool quoted = false;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    if (c == '\'') {
      quoted = !quoted;
    } else if (quoted || (!IsTimeLetter(c) && c != '[' && c != '%')) {
      format.pieces_.push_back({.literal = c});
    } else {
      const auto width = static_cast<int>(std::min(pattern.find_first_not_of(c, i), pattern.size()) - i);
      if (kLetters.find(c) == std::string_view::npos || width > (c == 'M' ? 2 : 9)) return std::nullopt;
      const char directive = kDirectives[kLetters.find(c)];
      format.pieces_.push_back({.directive = directive == 'Y' && width == 2 ? kYearOf2000s : directive,
                                .fewest = width,
                                .most = width > 1 || c == 'S' ? width : (directive == 'Y' ? 4 : 2)});
      i += width - 1;
    }
  }
  return format;
}

bool TimeFormat::fixes_offset() const {
  return unix_digits_ || std::ranges::any_of(pieces_, [](const Piece& piece) {
           return piece.directive == 'z' || piece.directive == 'Z';
         });
}

std::optional<WrittenTime> TimeFormat::Read(std::string_view text) const {
  if (unix_digits_) return ReadUnix(text, *unix_digits_);
  if (day_zero_) return ReadDays(text, *day_zero_);
  TimeScanner in{text};
  TimeParts parts;
  for (const Piece& piece : pieces_) {
    if (!ReadPiece(piece, in, parts)) return std::nullopt;
  }
  return in.rest.empty() ? parts.Join() : std::nullopt;
}

std::string TimeFormat::Write(WrittenTime time, const std::optional<Zone>& zone) const {
  if (unix_digits_) return WriteUnix(time.AtOffset(0), *unix_digits_);
  const bool shown = fixes_offset();
  const int offset = zone ? zone->OffsetAt(time.instant()) : (shown ? time.offset.value_or(0) : 0);
  // An offset is written in whole minutes, which those from before standard time are not.
  time = time.AtOffset(shown ? offset / 60 * 60 : offset);
  if (day_zero_) return WriteDays(time, *day_zero_);
  const CivilTime civil = CivilTime::FromSeconds(time.seconds);
  std::string text;
  for (const Piece& piece : pieces_) text += WritePiece(piece, civil, time);
  return text;
}

std::optional<std::string> ToJavaPattern(std::string_view pattern) {
  static constexpr std::pair<std::string_view, std::string_view> kParts[] = {
      {"%Y", "yyyy"}, {"%y", "yy"}, {"%m", "MM"}, {"%-m", "M"}, {"%d", "dd"},
      {"%-d", "d"},   {"%H", "HH"}, {"%-H", "H"}, {"%M", "mm"}, {"%S", "ss"}};
  std::string spelled;
  for (TimeScanner in{pattern}; !in.rest.empty();) {
    const auto* part = std::ranges::find_if(kParts, [&](const auto& one) { return in.Take(one.first); });
    if (part != std::end(kParts)) {
      spelled += part->second;
    } else {
      if (in.rest[0] == '%' || IsTimeLetter(in.rest[0])) return std::nullopt;
      spelled += in.rest[0];
      in.rest.remove_prefix(1);
    }
  }
  return spelled;
}

std::optional<WrittenTime> ReadRfc3339(std::string_view text) {
  TimeScanner in{text};
  TimeParts parts;
  const auto two = [&](int& number) { return in.Digits(number, 2) == 2; };
  if (in.Digits(parts.year, 4) != 4 || !in.Take("-") || !two(parts.month) || !in.Take("-") || !two(parts.day))
    return std::nullopt;
  if (in.Take("T") || in.Take("t") || in.Take(" ")) {
    if (!two(parts.hour) || !in.Take(":") || !two(parts.minute) || (in.Take(":") && !two(parts.second)))
      return std::nullopt;
    if (in.Take(".")) {
      in.Fraction(parts.nanoseconds);
      while (!in.rest.empty() && IsTimeDigit(in.rest[0])) in.rest.remove_prefix(1);
    }
    if (!in.rest.empty() && !in.Offset(parts.offset)) return std::nullopt;
  }
  return in.rest.empty() ? parts.Join() : std::nullopt;
}

}  // namespace weir
