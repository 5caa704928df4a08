// FieldCounter, for a whole column at once. A number or a time is spelt only when it is sampled or new.
#include "profile/field_counter.h"

namespace weir::profile {
namespace {

using ColumnKind = record::Column::Kind;

constexpr int64_t kExactInDouble = 1'000'000'000'000'000;
constexpr int64_t kDaysTo2000 = 10957;
constexpr int64_t kDaysTo2099 = 47117;

uint64_t Scrambled(uint64_t value) {
  const DoubleWord product = DoubleWord{value ^ 0xBE4BA423F96CFEB9} * 0x9E3779B97F4A7C15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// As ReadNumber gives it for the digits of `scaled`, with a point before the last `decimals`.
[[gnu::always_inline]] inline Number NumberOf(int64_t scaled, int decimals, int& zeros) {
  auto digits = static_cast<uint64_t>(std::abs(scaled));
  Number number{.size = static_cast<double>(std::abs(scaled)), .negative = scaled < 0, .decimals = decimals};
  zeros = decimals;
  if (digits == 0) return number;
  int length = static_cast<int>(std::bit_width(digits)) * 1233 >> 12;  // The count of digits, or one less.
  length += number.size >= kPowersOfTen[length] ? 1 : 0;
  for (zeros = 0; digits % 10 == 0; digits /= 10) ++zeros;
  if (decimals != 0) number.size /= kPowersOfTen[decimals];
  number.decade = length - 1 - decimals;
  number.digits = std::min(length - zeros, kManyDigits);
  return number;
}

bool IsOfThisCentury(const record::Column& column, int64_t ticks) {
  return ticks >= kDaysTo2000 * column.ticks_in_day && ticks < kDaysTo2099 * column.ticks_in_day;
}

}  // namespace

template <ColumnKind kKind>
[[gnu::always_inline]] inline bool FieldCounter::CountWithoutText(const record::Column& column,
                                                                  uint64_t value, uint64_t line) {
  auto scaled = static_cast<int64_t>(value);
  int decimals = column.decimals;
  if constexpr (kKind == ColumnKind::kTime) {
    if (!times_match_mask_ || !IsOfThisCentury(column, scaled)) return false;
    ++field_.classes[kTime].count;
    ++field_.times[masked_time_].occurrences.count;
    return true;
  }
  if constexpr (kKind == ColumnKind::kDouble) {
    // Up to 15 digits, a decimal that gives the double back is its shortest spelling.
    const auto number = std::bit_cast<double>(value);
    if (!(std::abs(number) < 1e9)) return false;
    const auto scale = [&](int to) {
      scaled = static_cast<int64_t>(number * kPowersOfTen[to] + std::copysign(0.5, number));
      return static_cast<double>(scaled) / kPowersOfTen[decimals = to] == number;
    };
    if (!scale(2) && !scale(6)) return false;
  }
  if (scaled <= -kExactInDouble || scaled >= kExactInDouble) return false;
  int zeros = 0;
  Number number = NumberOf(scaled, decimals, zeros);
  if (kKind == ColumnKind::kDouble) number.decimals = std::max(decimals - zeros, 0);
  field_.classes[kNumber].Add(1, line);
  CountNumber(number, 1, line);
  return true;
}

template <ColumnKind kKind>
void FieldCounter::AddSlots(const record::Block& block, const record::Column& column, record::Stretch slots,
                            uint64_t ordinal_base) {
  for (uint32_t slot = slots.from; slot < slots.to; ++slot) {
    const uint64_t ordinal = ordinal_base + column.rows[slot];
    const uint64_t line = block.first_line + column.rows[slot];
    const uint64_t value = column.values[slot];
    NotePresent(ordinal);
    if (column.states[slot] != record::Column::kFilled) {
      field_.classes[column.states[slot] == record::Column::kNull ? kNull : kEmpty].Add(1, line);
      continue;
    }
    if constexpr (kKind == ColumnKind::kObject || kKind == ColumnKind::kArray) {
      const Json::Type type = kKind == ColumnKind::kArray ? Json::Type::kArray : Json::Type::kObject;
      AddTextless({.type = type, .size = static_cast<uint32_t>(value)}, ordinal, line);
      continue;
    }
    last_filled = ordinal;
    const auto cell = [&]() -> record::Cell {
      if (kKind == ColumnKind::kText) return {.type = column.text_type, .text = column.texts[slot]};
      return block.CellAt(column, slot);
    };
    const uint64_t hash = kKind == ColumnKind::kText ? value : Scrambled(value);
    const uint8_t known = field_.many_values ? 0 : CountDistinct(hash, line, cell);
    if (known == 0 && (kKind == ColumnKind::kText || !CountWithoutText<kKind>(column, value, line))) {
      const record::Cell spelt = cell();
      Examine(spelt.text, spelt.type, 1, line);
      if (kKind == ColumnKind::kTime && IsOfThisCentury(column, static_cast<int64_t>(value)))
        times_match_mask_ = time_mask_.Matches(spelt.text);
    }
    if (known == 0 && counts_copies_) copies_.Add(hash);
    if (scalars_++ == next_sample_) [[unlikely]]
      TakeSample(known != 0 && distinct_[known - 1].size <= kMaxDrawnBytes
                     ? Text(distinct_[known - 1].offset, distinct_[known - 1].size)
                     : cell().text,
                 known, line);
  }
}

void FieldCounter::AddColumn(const record::Block& block, const record::Column& column, record::Stretch slots,
                             uint64_t ordinal_base) {
  switch (column.kind) {
    case ColumnKind::kObject:
      return AddSlots<ColumnKind::kObject>(block, column, slots, ordinal_base);
    case ColumnKind::kArray:
      return AddSlots<ColumnKind::kArray>(block, column, slots, ordinal_base);
    case ColumnKind::kDecimal:
      return AddSlots<ColumnKind::kDecimal>(block, column, slots, ordinal_base);
    case ColumnKind::kDouble:
      return AddSlots<ColumnKind::kDouble>(block, column, slots, ordinal_base);
    case ColumnKind::kTime:
      return AddSlots<ColumnKind::kTime>(block, column, slots, ordinal_base);
    case ColumnKind::kText:
      return AddSlots<ColumnKind::kText>(block, column, slots, ordinal_base);
  }
}

}  // namespace weir::profile
