#include "record/binary_cursor.h"

#include <bit>

#include "base/error.h"

namespace weir::record {

static_assert(std::endian::native == std::endian::little);

std::string_view BinaryCursor::Take(uint64_t count) {
  if (count > rest_.size()) {
    throw BadData(
        fmt::format("it is cut short: a value needs {} bytes, and {} are left", count, rest_.size()));
  }
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

uint64_t BinaryCursor::Varint() {
  uint64_t value = 0;
  for (size_t at = 0; at < rest_.size(); ++at) {
    const auto byte = static_cast<uint8_t>(rest_[at]);
    if (at == 9 && byte > 1) throw BadData("a number has more than 64 bits");
    value |= static_cast<uint64_t>(byte & 0x7F) << (7 * at);
    if (byte < 0x80) {
      rest_.remove_prefix(at + 1);
      return value;
    }
  }
  throw BadData("it is cut short where a number should be");
}

void AppendVarint(uint64_t value, std::string& out) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

void AppendZigZag(int64_t value, std::string& out) {
  AppendVarint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63), out);
}

}  // namespace weir::record
