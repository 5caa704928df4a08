#include "record/bytes_text.h"

#include <charconv>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace weir::record {

std::string UuidFromBytes(std::string_view sixteen_bytes) {
  std::string uuid = ToHex(sixteen_bytes);
  for (const size_t dash : {8, 13, 18, 23}) uuid.insert(dash, 1, '-');
  return uuid;
}

std::optional<std::string> BytesFromUuid(const Json& value) {
  const std::string hex = ReplaceAll(value.text(), "-", "");
  if (!value.is_string() || hex.size() != 32) return std::nullopt;
  std::string bytes(16, '\0');
  for (size_t index = 0; index < bytes.size(); ++index) {
    const char* at = hex.data() + 2 * index;
    uint8_t byte = 0;
    if (std::from_chars(at, at + 2, byte, 16).ptr != at + 2) return std::nullopt;
    bytes[index] = static_cast<char>(byte);
  }
  return bytes;
}

std::optional<std::string> BytesFromBase64(const Json& value) {
  if (!value.is_string()) return std::nullopt;
  try {
    return FromBase64(value.text());
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace weir::record
