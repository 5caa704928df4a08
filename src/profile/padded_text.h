#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "profile/number.h"
#include "record/byte_search.h"
#include "record/read_limits.h"

// For texts that record::kCellPadding readable bytes follow. The values of a field differ in length at
// random, and a loop over their bytes would end in a mispredicted branch, so these work on whole words.
namespace weir::profile {

static_assert(record::kCellPadding >= record::ByteBlock::kSize);
static_assert(std::endian::native == std::endian::little);

__extension__ using DoubleWord = unsigned __int128;

template <typename Word>
Word LoadWord(const char* at) {
  Word word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// A word whose first `bytes`, 16 at most, are all ones.
template <typename Word>
Word FirstBytes(size_t bytes) {
  static constexpr std::array<char, 32> kOnesThenZeros = {'\xFF', '\xFF', '\xFF', '\xFF', '\xFF', '\xFF',
                                                          '\xFF', '\xFF', '\xFF', '\xFF', '\xFF', '\xFF',
                                                          '\xFF', '\xFF', '\xFF', '\xFF'};
  return LoadWord<Word>(kOnesThenZeros.data() + 16 - bytes);
}

// Of a text of 16 bytes at most. It is for tables in memory, and is never stored.
inline uint64_t HashShortText(std::string_view text) {
  const auto bytes = LoadWord<DoubleWord>(text.begin()) & FirstBytes<DoubleWord>(text.size());
  const DoubleWord product = DoubleWord{static_cast<uint64_t>(bytes) ^ 0xBE4BA423F96CFEB9} *
                             (static_cast<uint64_t>(bytes >> 64) ^ 0x9E3779B9FF4A7C15);
  return (static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) + (text.size() << 3);
}

// The number that these ASCII digits spell. Zero bytes count as zeros.
inline uint64_t SpeltBy(uint64_t digits) {
  digits = (digits & 0x0F0F0F0F0F0F0F0F) * (10 << 8 | 1) >> 8;
  digits = (digits & 0x00FF00FF00FF00FF) * (100 << 16 | 1) >> 16;
  return (digits & 0x0000FFFF0000FFFF) * (uint64_t{10000} << 32 | 1) >> 32;
}

inline uint64_t SpeltBy(DoubleWord digits) {
  return SpeltBy(static_cast<uint64_t>(digits)) * 100000000 + SpeltBy(static_cast<uint64_t>(digits >> 64));
}

// Of `count` digits that fit a Word together with their point. Without a point, `point` is `count`.
template <typename Word>
[[gnu::always_inline]] inline uint64_t MantissaOf(const char* at, size_t count, size_t point) {
  const Word word = LoadWord<Word>(at);
  const Word whole = FirstBytes<Word>(point);
  return SpeltBy(((word & whole) | (word >> 8 & ~whole)) << 8 * (sizeof(Word) - count));
}

// ReadNumber, for a text that is not empty.
[[gnu::always_inline]] inline bool ReadPaddedNumber(std::string_view text, Number& number) {
  constexpr size_t kBlock = record::ByteBlock::kSize;
  const bool negative = text.front() == '-';
  const char* const start = text.data() + (negative ? 1 : 0);
  const size_t size = text.size() - (negative ? 1 : 0);
  const record::ByteBlock block(start);
  const uint32_t inside = (1U << std::min(size, kBlock)) - 1;
  const uint32_t digits = block.Digits() & inside;
  const uint32_t points = block.Equal('.') & inside;
  if (const uint32_t others = inside ^ digits ^ points; others != 0) {
    const size_t stop = std::countr_zero(others);
    const bool exponent =
        (static_cast<int>((start[stop] | 0x20) == 'e') & static_cast<int>(size - stop <= 5)) != 0;
    return exponent && ReadNumber(text, number);
  }
  if (size - 1 >= kBlock) return ReadNumber(text, number);
  if (((points & (points - 1)) | points >> (size - 1)) != 0) return false;

  const int point = std::countr_zero(points | 1U << size);
  const size_t count = size - (points != 0 ? 1 : 0);
  const uint64_t mantissa = size <= sizeof(uint64_t) ? MantissaOf<uint64_t>(start, count, point)
                                                     : MantissaOf<DoubleWord>(start, count, point);
  const uint32_t significant = digits & ~block.Equal('0');
  number.negative = negative;
  number.decimals = static_cast<int>(count) - point;
  number.padded = (~significant & digits & digits >> 1 & 1) != 0;
  number.size = static_cast<double>(static_cast<int64_t>(mantissa)) / kPowersOfTen[number.decimals];
  number.digits = 0;
  if (significant == 0) return true;
  const int first = std::countr_zero(significant);
  const int last = 31 - std::countl_zero(significant);
  const int whole = static_cast<int>(first < point);
  number.decade = point - first - whole;
  number.digits = std::min(last - first + 1 - (whole & static_cast<int>(point < last)), kManyDigits);
  return true;
}

}  // namespace weir::profile
