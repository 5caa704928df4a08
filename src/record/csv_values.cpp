#include "record/csv_values.h"

#include <algorithm>

#include "record/byte_search.h"

namespace weir::record {
namespace {

size_t LeadingDigits(std::string_view text) {
  size_t count = 0;
  while (count < text.size() && IsAsciiDigit(text[count])) ++count;
  return count;
}

// Digits, perhaps with an exponent.
bool IsFraction(std::string_view text) {
  const size_t digits = LeadingDigits(text);
  if (digits == 0 || digits == text.size()) return digits > 0;
  if ((text[digits] | 0x20) != 'e') return false;
  text.remove_prefix(digits + 1);
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return !text.empty() && LeadingDigits(text) == text.size();
}

// What follows the first digits of 1 234 567,5. The spaces may be no-break ones.
bool IsSpacedGroups(std::string_view rest) {
  while (true) {
    size_t space = 0;
    for (const std::string_view mark : {" ", "\u00A0", "\u202F"}) {
      if (rest.starts_with(mark)) space = mark.size();
    }
    if (space == 0 || LeadingDigits(rest.substr(space)) != 3) return false;
    rest.remove_prefix(space + 3);
    if (rest.empty() || rest[0] == ',') return rest.empty() || IsFraction(rest.substr(1));
  }
}

}  // namespace

NumberStyle StyleOfNumber(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const size_t whole = LeadingDigits(text);
  if (whole == 0) return NumberStyle::kNone;
  if (whole == text.size()) return NumberStyle::kInteger;
  const char mark = text[whole];
  if (mark != '.' && mark != ',') {
    if (whole > 3 || text[0] == '0' || !IsSpacedGroups(text.substr(whole))) return NumberStyle::kNone;
    return text.find(',') != std::string_view::npos ? NumberStyle::kComma : NumberStyle::kSpaced;
  }
  const NumberStyle as_decimal = mark == '.' ? NumberStyle::kPoint : NumberStyle::kComma;
  const NumberStyle as_groups = mark == '.' ? NumberStyle::kComma : NumberStyle::kPoint;

  std::string_view rest = text.substr(whole);
  size_t groups = 0;
  while (whole <= 3 && text[0] != '0' && rest.starts_with(mark) && LeadingDigits(rest.substr(1)) == 3) {
    rest.remove_prefix(4);
    ++groups;
  }
  if (groups == 1 && rest.empty())
    return mark == '.' ? NumberStyle::kPointOrGroups : NumberStyle::kCommaOrGroups;
  if (IsFraction(text.substr(whole + 1))) return as_decimal;
  if (groups == 0) return NumberStyle::kNone;
  if (rest.empty()) return groups == 3 ? NumberStyle::kNone : as_groups;  // 192.168.100.200 is an address.
  return rest[0] == (mark == '.' ? ',' : '.') && IsFraction(rest.substr(1)) ? as_groups : NumberStyle::kNone;
}

void AppendWithPoint(std::string_view number, std::string& out) {
  for (const char byte : number) {
    if (byte != '.' && byte > ' ' && (byte & 0x80) == 0) out += byte == ',' ? '.' : byte;
  }
}

NullSpelling SpellingOfNull(std::string_view text) {
  static constexpr std::string_view kAlways[] = {"NULL", "null", "N/A", "n/a", "#N/A",
                                                 "NaN",  "nan",  "\\N", "<NA>"};
  static constexpr std::string_view kAmongNumbers[] = {"None", "none", "Null", "nil", "na",
                                                       "n.a.", "-",    "--",   ".",   "?"};
  if (!MayBeNull(text)) return NullSpelling::kNo;
  if (text == "NA") return NullSpelling::kUnlessCode;
  if (std::ranges::count(kAlways, text) > 0) return NullSpelling::kAlways;
  return std::ranges::count(kAmongNumbers, text) > 0 ? NullSpelling::kAmongNumbers : NullSpelling::kNo;
}

}  // namespace weir::record
