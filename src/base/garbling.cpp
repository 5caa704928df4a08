#include "base/garbling.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace weir {
namespace {

constexpr char32_t kLostCharacter = 0xFFFD;
constexpr int kNoByte = -1;
// What Windows-1252 has at 0x80 to 0x9F. Its five gaps pass as they are, as does all of Latin-1.
constexpr std::u32string_view kWindowsExtras = U"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";

char32_t TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t size = std::clamp<size_t>(std::countl_one(lead), 1, std::min<size_t>(4, text.size()));
  char32_t character = size == 1 ? lead : lead & 0x7F >> size;
  for (size_t i = 1; i < size; ++i) character = character << 6 | (text[i] & 0x3F);
  text.remove_prefix(size);
  return character;
}

int ByteReadAs(char32_t character) {
  if (character <= 0xFF) return static_cast<int>(character);
  const size_t at = kWindowsExtras.find(character);
  return at == std::u32string_view::npos ? kNoByte : static_cast<int>(0x80 + at);
}

// If `lead` and the next characters were the bytes of one, takes them and gives those bytes.
std::optional<std::string> TakeSequence(char32_t lead, std::string_view& text) {
  if (lead < 0xC2 || lead > 0xF4) return std::nullopt;
  std::string bytes(1, static_cast<char>(lead));
  std::string_view rest = text;
  for (int more = std::countl_one(static_cast<uint8_t>(lead)) - 1; more > 0; --more) {
    const int byte = rest.empty() ? kNoByte : ByteReadAs(TakeCharacter(rest));
    if (byte < 0x80 || byte > 0xBF) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  text = rest;
  return bytes;
}

}  // namespace

bool IsGarbled(std::string_view text) {
  while (!text.empty()) {
    const char32_t character = TakeCharacter(text);
    // These lead rare letters, and end real words before a quote or a dash: "CAFÉ”", "groß…".
    const bool ends_words = (character >= 0xC6 && character <= 0xCD) ||
                            (character >= 0xD2 && character <= 0xD6) ||
                            (character >= 0xDA && character <= 0xDF);
    if (character == kLostCharacter || (!ends_words && TakeSequence(character, text))) return true;
  }
  return false;
}

std::optional<std::string> Ungarble(std::string_view text) {
  std::string original;
  while (!text.empty()) {
    const char32_t character = TakeCharacter(text);
    const std::optional<std::string> bytes =
        character < 0x80 ? std::string(1, static_cast<char>(character)) : TakeSequence(character, text);
    if (!bytes) return std::nullopt;
    original += *bytes;
  }
  return original;
}

}  // namespace weir
