#include "repair/time_format.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "repair/decimal.h"

namespace weir::repair {
namespace {

using Piece = TimeFormat::Piece;

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July", "August",
                                     "September", "October", "November", "December"});
constexpr auto kDayNames = std::to_array<std::string_view>(
    {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"});
constexpr auto kHalvesOfDay = std::to_array<std::string_view>({"AM", "PM"});
constexpr auto kUnixNames = std::to_array<std::string_view>({"unix_s", "unix_ms", "unix_us", "unix_ns"});
constexpr int64_t kSecondsInDay = 86400;
constexpr int64_t kExcelDayZero = -25569;       // 1899-12-30
constexpr int64_t kFirstSecond = -62135596800;  // Of the year 1.
constexpr int64_t kLastSecond = 253402300799;   // Of the year 9999.

struct Civil {
  int year = 1970, month = 1, day = 1, hour = 0, minute = 0, second = 0, weekday = 0;
  int afternoon = -1;  // 0 or 1 on a 12-hour clock.
  int nanoseconds = 0;
  int offset_minutes = 0;
};

class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  bool Read(const Piece& piece, Civil& civil) {
    switch (piece.directive) {
      case 'Y':
        return Digits(4, 4, civil.year);
      case 'y':
        if (!Digits(2, 2, civil.year)) return false;
        civil.year += civil.year < 69 ? 2000 : 1900;  // As POSIX has it.
        return true;
      case 'm':
        return Digits(1, 2, civil.month);
      case 'd':
        return Digits(1, 2, civil.day);
      case 'H':
      case 'I':
        return Digits(1, 2, civil.hour);
      case 'M':
        return Digits(1, 2, civil.minute);
      case 'S':
        return Digits(1, 2, civil.second);
      case 'f':
        return Fraction(civil.nanoseconds);
      case '.':
        return !Take('.') || Fraction(civil.nanoseconds);
      case 'p':
        return Word(kHalvesOfDay, 0, civil.afternoon);
      case 'b':
      case 'B':
        return Word(kMonthNames, 1, civil.month);
      case 'a':
      case 'A':
        return Word(kDayNames, 0, civil.weekday);
      case 'z':
      case 'Z':
        return Offset(civil.offset_minutes);
      default:
        return Take(piece.literal);
    }
  }

 private:
  bool Take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool Digits(size_t fewest, size_t most, int& number) {
    const size_t count = std::min({rest_.find_first_not_of("0123456789"), rest_.size(), most});
    if (count < fewest) return false;
    number = 0;
    for (const char digit : rest_.substr(0, count)) number = number * 10 + (digit - '0');
    rest_.remove_prefix(count);
    return true;
  }

  bool Fraction(int& nanoseconds) {
    const size_t before = rest_.size();
    if (!Digits(1, 9, nanoseconds)) return false;
    for (size_t count = before - rest_.size(); count < 9; ++count) nanoseconds *= 10;
    return true;
  }

  bool Word(std::span<const std::string_view> words, int first, int& number) {
    for (size_t i = 0; i < words.size(); ++i) {
      for (const std::string_view word : {words[i], words[i].substr(0, 3)}) {
        if (ToLower(rest_.substr(0, word.size())) != ToLower(word)) continue;
        rest_.remove_prefix(word.size());
        number = first + static_cast<int>(i);
        return true;
      }
    }
    return false;
  }

  bool Offset(int& minutes) {
    if (Take('Z') || Take('z')) return true;
    const bool west = Take('-');
    int hours = 0;
    if (!(west || Take('+')) || !Digits(2, 2, hours)) return false;
    const bool colon = Take(':');
    if (!Digits(2, 2, minutes) && colon) return false;
    const bool valid = hours < 24 && minutes < 60;
    minutes = (hours * 60 + minutes) * (west ? -1 : 1);
    return valid;
  }

  std::string_view rest_;
};

std::optional<WrittenTime> FromCivil(Civil civil) {
  if (civil.afternoon >= 0) {
    if (civil.hour < 1 || civil.hour > 12) return std::nullopt;
    civil.hour = civil.hour % 12 + 12 * civil.afternoon;
  }
  const auto date = std::chrono::year(civil.year) / civil.month / civil.day;
  if (!date.ok() || civil.hour > 23 || civil.minute > 59 || civil.second > 60) return std::nullopt;
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  return WrittenTime{days * kSecondsInDay + civil.hour * 3600 + civil.minute * 60 + civil.second,
                     civil.nanoseconds, civil.offset_minutes};
}

Civil ToCivil(const WrittenTime& time) {
  const std::chrono::sys_seconds instant{std::chrono::seconds(time.seconds)};
  const auto midnight = std::chrono::floor<std::chrono::days>(instant);
  const std::chrono::year_month_day date(midnight);
  const auto second = static_cast<int>((instant - midnight).count());
  return {.year = static_cast<int>(date.year()),
          .month = static_cast<int>(static_cast<unsigned>(date.month())),
          .day = static_cast<int>(static_cast<unsigned>(date.day())),
          .hour = second / 3600,
          .minute = second / 60 % 60,
          .second = second % 60,
          .weekday = static_cast<int>(std::chrono::weekday(midnight).c_encoding()),
          .afternoon = second / 3600 >= 12 ? 1 : 0,
          .nanoseconds = time.nanoseconds,
          .offset_minutes = time.offset_minutes};
}

std::string WriteFraction(int nanoseconds, int width) {
  const std::string digits = fmt::format("{:09}", nanoseconds);
  if (width == 0) width = nanoseconds % 1'000'000 == 0 ? 3 : nanoseconds % 1000 == 0 ? 6 : 9;
  return digits.substr(0, width);
}

std::string WritePiece(const Piece& piece, const Civil& civil) {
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
      return WriteFraction(civil.nanoseconds, piece.width);
    case '.':
      return civil.nanoseconds == 0 ? "" : "." + WriteFraction(civil.nanoseconds, 0);
    case 'p':
      return std::string(kHalvesOfDay[civil.afternoon]);
    case 'b':
    case 'B':
      return std::string(kMonthNames[civil.month - 1].substr(0, name_length));
    case 'a':
    case 'A':
      return std::string(kDayNames[civil.weekday].substr(0, name_length));
    case 'z':
    case 'Z':
      if (piece.directive == 'Z' && civil.offset_minutes == 0) return "Z";
      return fmt::format(
          "{}{:02}{}{:02}", civil.offset_minutes < 0 ? '-' : '+', std::abs(civil.offset_minutes) / 60,
          piece.colon || piece.directive == 'Z' ? ":" : "", std::abs(civil.offset_minutes) % 60);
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
  if (exact[0] == '-' && fraction > 0) return WrittenTime{*seconds - 1, 1'000'000'000 - fraction};
  return WrittenTime{*seconds, fraction};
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

TimeFormat::TimeFormat(std::string_view text) {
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

std::optional<WrittenTime> TimeFormat::Read(std::string_view text) const {
  if (unix_digits_) return ReadUnix(text, *unix_digits_);
  if (day_zero_) return ReadDays(text, *day_zero_);
  TimeScanner scanner(text);
  Civil civil;
  for (const Piece& piece : pieces_) {
    if (!scanner.Read(piece, civil)) return std::nullopt;
  }
  return scanner.done() ? FromCivil(civil) : std::nullopt;
}

std::string TimeFormat::Write(WrittenTime time) const {
  const auto is_zone = [](const Piece& piece) { return piece.directive == 'z' || piece.directive == 'Z'; };
  if (std::none_of(pieces_.begin(), pieces_.end(), is_zone)) {
    time = {time.seconds - time.offset_minutes * 60, time.nanoseconds};
  }
  if (unix_digits_) return WriteUnix(time, *unix_digits_);
  if (day_zero_) return WriteDays(time, *day_zero_);
  const Civil civil = ToCivil(time);
  std::string text;
  for (const Piece& piece : pieces_) text += WritePiece(piece, civil);
  return text;
}

}  // namespace weir::repair
