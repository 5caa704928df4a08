#include "record/json_skipper.h"

#include <utility>

#include "record/byte_search.h"

namespace weir::record {

size_t JsonSkipper::Feed(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    const bool first = !std::exchange(started_, true);
    if (in_string_) {
      // No string holds a line break, so one ends a string whose closing quote is missing.
      in_string_ = byte != '\n' && (escaped_ || byte != '"');
      escaped_ = !escaped_ && byte == '\\';
      if (!in_string_ && depth_ == 0) return at + 1;
    } else if (depth_ == 0 && !first) {
      if (byte == ',' || byte == ']' || byte == '}' || byte == '{' || byte == '\n') return at;
    } else if (byte == '"') {
      in_string_ = true;
    } else if (byte == '{' || byte == '[') {
      ++depth_;
    } else if (byte == '}' || byte == ']') {
      if (depth_ <= 1) return at + 1;
      --depth_;
    }
  }
  return std::string_view::npos;
}

size_t JsonValueEnd(std::string_view text, size_t at) {
  const size_t length = JsonSkipper().Feed(text.substr(at));
  return length == std::string_view::npos ? length : at + length;
}

void VisitJsonMembers(std::string_view text, size_t at,
                      const std::function<bool(std::string_view key, size_t value)>& visit) {
  auto stands = [&](size_t place, char byte) { return place < text.size() && text[place] == byte; };
  do {
    const size_t key = SkipJsonSpace(text, at + 1);
    if (!stands(key, '"')) return;
    const size_t key_end = JsonValueEnd(text, key);
    const size_t colon = SkipJsonSpace(text, key_end);
    if (!stands(colon, ':')) return;
    const size_t value = SkipJsonSpace(text, colon + 1);
    if (value == text.size() || !visit(text.substr(key + 1, key_end - key - 2), value)) return;
    at = SkipJsonSpace(text, JsonValueEnd(text, value));
  } while (stands(at, ','));
}

}  // namespace weir::record
