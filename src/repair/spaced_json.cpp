#include "repair/spaced_json.h"

#include <fmt/core.h>

#include "base/text.h"

namespace weir::repair {
namespace {

char32_t CodePointOf(std::string_view character) {
  const auto first = static_cast<uint8_t>(character[0]);
  char32_t code = character.size() == 1 ? first : first & (0x7F >> character.size());
  for (const char byte : character.substr(1)) code = code << 6 | (static_cast<uint8_t>(byte) & 0x3F);
  return code;
}

void AppendAsciiString(std::string_view text, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kEscapes = "\"\\bfnrt";
  out += '"';
  while (!text.empty()) {
    const size_t length = Utf8Length(text);
    const uint32_t code = length == 0 ? 0xFFFD : CodePointOf(text.substr(0, length));
    if (const size_t escape = kEscaped.find(text[0]); escape != std::string_view::npos) {
      out += {'\\', kEscapes[escape]};
    } else if (code >= ' ' && code <= '~') {
      out += text[0];
    } else if (code < 0x10000) {
      out += fmt::format("\\u{:04x}", code);
    } else {
      out += fmt::format("\\u{:04x}\\u{:04x}", 0xD800 + ((code - 0x10000) >> 10), 0xDC00 + (code & 0x3FF));
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  out += '"';
}

void AppendSpaced(const Json& value, std::string& out) {
  if (value.is_string()) return AppendAsciiString(value.text(), out);
  if (!value.is_array() && !value.is_object()) return value.AppendTo(out);
  out += value.is_array() ? '[' : '{';
  const char* separator = "";
  for (const Json& item : value.items()) {
    out += separator;
    separator = ", ";
    AppendSpaced(item, out);
  }
  for (const Json::Member& member : value.members()) {
    out += separator;
    separator = ", ";
    AppendAsciiString(member.key, out);
    out += ": ";
    AppendSpaced(member.value, out);
  }
  out += value.is_array() ? ']' : '}';
}

}  // namespace

std::string SpacedJson(const Json& value) {
  std::string text;
  AppendSpaced(value, text);
  return text;
}

}  // namespace weir::repair
