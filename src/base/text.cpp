#include "base/text.h"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

namespace weir {
namespace {

// Of the whole UTF-8 character that `bytes` is.
uint32_t CodePoint(std::string_view bytes) {
  uint32_t code = static_cast<unsigned char>(bytes[0]) & (bytes.size() == 1 ? 0x7F : 0x7F >> bytes.size());
  for (const char byte : bytes.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

// The characters from DEL up that command a terminal, break a line, or turn the text after them around.
bool IsHighControl(uint32_t code) {
  return (code >= 0x7F && code <= 0x9F) || code == 0x61C || code == 0x200E || code == 0x200F ||
         (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string_view Trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string ToLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (true) {
    const size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (size_t at = text.find(from); at != std::string_view::npos && !from.empty(); at = text.find(from)) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

std::optional<int64_t> ParseInt(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return value;
}

std::optional<double> ParseDouble(std::string_view text) {
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return {};
  return value;
}

std::string Count(int64_t count, std::string_view noun, std::string_view plural) {
  std::string digits = std::to_string(count);
  for (auto at = static_cast<int>(digits.size()) - 3; at > (count < 0 ? 1 : 0); at -= 3)
    digits.insert(at, ",");
  if (count == 1) return fmt::format("{} {}", digits, noun);
  return plural.empty() ? fmt::format("{} {}s", digits, noun) : fmt::format("{} {}", digits, plural);
}

std::string ListInWords(const std::vector<std::string>& parts) {
  if (parts.size() < 2) return Join(parts, "");
  return Join({parts.begin(), parts.end() - 1}, ", ") + " and " + parts.back();
}

size_t Utf8Length(std::string_view text) {
  if (text.empty()) return 0;
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const size_t length = lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4);
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xC0) != 0x80) return 0;
  }
  const uint32_t code = CodePoint(text.substr(0, length));
  constexpr uint32_t kLeast[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLeast[length] || code > 0x10FFFF || surrogate ? 0 : length;
}

std::string Shorten(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  const std::string_view dots = std::string_view("...").substr(0, max_bytes);
  size_t end = max_bytes - dots.size();
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return std::string(text.substr(0, end)).append(dots);
}

std::string Printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    const size_t length = Utf8Length(text);
    const bool plain = length > 0 && byte >= 0x20 && byte != 0x7F;
    if (plain) {
      out.append(text.substr(0, length));
    } else {
      out += byte == '\n' ? "\\n" : (byte == '\t' ? "\\t" : fmt::format("\\x{:02x}", byte));
    }
    text.remove_prefix(plain ? length : 1);
  }
  return EscapeControls(out);
}

std::string EscapeControls(std::string_view text) {
  std::string out;
  size_t copied = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t length = static_cast<unsigned char>(text[at]) < 0x7F ? 0 : Utf8Length(text.substr(at));
    const uint32_t code = length == 0 ? 0 : CodePoint(text.substr(at, length));
    if (!IsHighControl(code)) continue;
    out.append(text.substr(copied, at - copied)).append(fmt::format("\\u{:04x}", code));
    copied = at + length;
  }
  return out.append(text.substr(copied));
}

std::string ShellQuote(std::string_view word) {
  const bool plain = std::all_of(word.begin(), word.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=.,:/@%").find(c) != std::string_view::npos;
  });
  return plain && !word.empty() ? std::string(word) : "'" + ReplaceAll(word, "'", "'\\''") + "'";
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

std::string Nearest(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr size_t kLettersPerSlip = 3;
  const std::string typed = ToLower(word);
  std::string nearest;
  size_t least = SIZE_MAX;
  for (const std::string& candidate : candidates) {
    const std::string known = ToLower(candidate);
    const size_t distance = EditDistance(typed, known);
    const std::string& shorter = known.size() < typed.size() ? known : typed;
    const std::string& longer = known.size() < typed.size() ? typed : known;
    const bool near = distance <= std::max<size_t>(typed.size() / kLettersPerSlip, 1) ||
                      (distance == 2 && std::ranges::is_permutation(typed, known)) ||
                      (shorter.size() >= kLettersPerSlip && longer.find(shorter) != std::string::npos);
    if (near && distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string DidYouMean(std::string_view word, const std::vector<std::string>& candidates,
                       std::string_view quote) {
  const std::string nearest = Nearest(word, candidates);
  return nearest.empty() ? "" : fmt::format("; did you mean {0}{1}{0}?", quote, nearest);
}

}  // namespace weir
