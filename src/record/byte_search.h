#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace weir::record {

// Sixteen bytes compared at once; bit N of a result stands for byte N. All sixteen must be readable,
// which Input's padding ensures.
class ByteBlock {
 public:
  static constexpr size_t kSize = 16;
  static constexpr uint32_t kAll = 0xFFFF;

#ifdef __SSE2__
  explicit ByteBlock(const char* at) : bytes_(_mm_loadu_si128(reinterpret_cast<const __m128i*>(at))) {}
  uint32_t Equal(char byte) const { return _mm_movemask_epi8(_mm_cmpeq_epi8(bytes_, _mm_set1_epi8(byte))); }
  uint32_t Equal(ByteBlock other) const { return _mm_movemask_epi8(_mm_cmpeq_epi8(bytes_, other.bytes_)); }
  // Bytes below `limit`, and those beyond ASCII.
  uint32_t Outside(char limit) const {
    return _mm_movemask_epi8(_mm_cmplt_epi8(bytes_, _mm_set1_epi8(limit)));
  }
  // The addition moves the digits to the bottom of the signed range.
  uint32_t Digits() const {
    const __m128i moved = _mm_add_epi8(bytes_, _mm_set1_epi8(0x80 - '0'));
    return _mm_movemask_epi8(_mm_cmplt_epi8(moved, _mm_set1_epi8(-0x80 + 10)));
  }

 private:
  __m128i bytes_;
#else
  explicit ByteBlock(const char* at) { std::memcpy(&bytes_, at, kSize); }
  uint32_t Equal(char byte) const { return Bits(bytes_ == static_cast<int8_t>(byte)); }
  uint32_t Equal(ByteBlock other) const { return Bits(bytes_ == other.bytes_); }
  uint32_t Outside(char limit) const { return Bits(bytes_ < static_cast<int8_t>(limit)); }
  uint32_t Digits() const { return Outside('9' + 1) & ~Outside('0'); }

 private:
  using Vector = int8_t __attribute__((vector_size(kSize)));

  // The multiplication gathers the top bit of eight bytes into one.
  static uint32_t Bits(Vector matches) {
    static_assert(std::endian::native == std::endian::little);
    uint64_t halves[2];
    std::memcpy(halves, &matches, kSize);
    auto gather = [](uint64_t half) { return ((half & 0x8080808080808080) * 0x0002040810204081) >> 56; };
    return gather(halves[0]) | gather(halves[1]) << 8;
  }

  Vector bytes_;
#endif
};

inline size_t CountByte(std::string_view text, char byte) {
  size_t count = 0;
  size_t at = 0;
  // Compilers turn a loop of a fixed length with a narrow sum into vector code.
  constexpr size_t kStretch = 240;
  for (; at + kStretch <= text.size(); at += kStretch) {
    uint8_t found = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < kStretch; ++i) found += text[at + i] == byte;
    count += found;
  }
  for (; at < text.size(); ++at) count += text[at] == byte;
  return count;
}

// The length of the start of `text` that is ASCII without NUL.
inline size_t AsciiPrefix(std::string_view text) {
  size_t at = 0;
  while (at + ByteBlock::kSize <= text.size() && ByteBlock(text.data() + at).Outside(1) == 0) {
    at += ByteBlock::kSize;
  }
  while (at < text.size() && static_cast<signed char>(text[at]) > 0) ++at;
  return at;
}

inline bool IsAsciiDigit(char byte) { return byte >= '0' && byte <= '9'; }
inline bool IsAsciiLetter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }
inline bool IsJsonSpace(char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

inline size_t SkipJsonSpace(std::string_view text, size_t at = 0) {
  while (at < text.size() && IsJsonSpace(text[at])) ++at;
  return at;
}

}  // namespace weir::record
