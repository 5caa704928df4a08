#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir {

std::string_view Trim(std::string_view text);
std::string ToLower(std::string_view text);  // ASCII letters only.
std::vector<std::string> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);
std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);

// Each takes the whole text or nothing. ParseDouble refuses "nan" and "inf".
std::optional<int64_t> ParseInt(std::string_view text);
std::optional<double> ParseDouble(std::string_view text);

std::string Count(int64_t count, std::string_view noun, std::string_view plural = {});  // "1,200 records"
std::string ListInWords(const std::vector<std::string>& parts);                         // "a, b and c"

// The length of the UTF-8 character that starts `text`, or 0 if the bytes there are not one.
size_t Utf8Length(std::string_view text);
// At most `max_bytes`, cut between characters and ending in "..." if anything is gone.
std::string Shorten(std::string_view text, size_t max_bytes);
// For terminals and logs: control characters and stray bytes become visible escapes.
std::string Printable(std::string_view text);
// For JSON and YAML that a terminal may show: writes as \uXXXX the controls that those formats let stand.
std::string EscapeControls(std::string_view text);
// One word of a command that the user may paste into a shell.
std::string ShellQuote(std::string_view word);

size_t EditDistance(std::string_view a, std::string_view b);
// The candidate that `word` is most likely a slip for. Empty if none is near.
std::string Nearest(std::string_view word, const std::vector<std::string>& candidates);
// "; did you mean 'x'?", with `quote` around the nearest. Empty if none is near.
std::string DidYouMean(std::string_view word, const std::vector<std::string>& candidates,
                       std::string_view quote = "'");

}  // namespace weir
