#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

// The pieces that every reader of times in this folder is made of. The date library's own parser needs
// a stream for each value, which is too slow for every record, and takes more than a pattern says.
namespace weir {

inline bool IsTimeDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsTimeLetter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

// In either case.
inline bool StartsWithLetters(std::string_view text, std::string_view letters) {
  const auto same = [](char a, char b) { return (a | 0x20) == (b | 0x20); };
  return letters.size() <= text.size() && std::equal(letters.begin(), letters.end(), text.begin(), same);
}

inline int YearOfTwoDigits(int year) { return year + (year < 69 ? 2000 : 1900); }  // As POSIX has it.

// Each method takes what it reads from the front of `rest`.
struct TimeScanner {
  bool Take(std::string_view text) {
    if (!rest.starts_with(text)) return false;
    rest.remove_prefix(text.size());
    return true;
  }

  // Returns how many it took.
  int Digits(int& number, int most = 9) {
    int count = 0;
    for (number = 0; count < most && !rest.empty() && IsTimeDigit(rest[0]); ++count) {
      number = number * 10 + (rest[0] - '0');
      rest.remove_prefix(1);
    }
    return count;
  }

  int Fraction(int32_t& nanoseconds, int most = 9) {
    const int count = Digits(nanoseconds, most);
    for (int i = count; i < 9; ++i) nanoseconds *= 10;
    return count;
  }

  // Z, +01, +0100 or +01:00, as seconds.
  bool Offset(std::optional<int>& offset) {
    offset = 0;
    if (Take("Z") || Take("z")) return true;
    const bool west = Take("-");
    int hours = 0;
    int minutes = 0;
    if (!(west || Take("+")) || Digits(hours, 2) != 2) return false;
    const bool colon = Take(":");
    if ((colon || (rest.size() >= 2 && IsTimeDigit(rest[0]) && IsTimeDigit(rest[1]))) &&
        Digits(minutes, 2) != 2)
      return false;
    offset = (hours * 60 + minutes) * (west ? -60 : 60);
    return hours < 24 && minutes < 60;
  }

  // The letters at the front, which it leaves there.
  std::string_view Word() const { return {rest.begin(), std::ranges::find_if_not(rest, IsTimeLetter)}; }

  std::string_view rest;
};

}  // namespace weir
