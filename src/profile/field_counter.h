#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "base/garbling.h"
#include "profile/copy_counter.h"
#include "profile/field_profile.h"

#include "profile/markers.h"
#include "profile/number.h"
#include "profile/padded_text.h"
#include "record/block.h"

// The per-value path, for the profiler alone.
namespace weir::profile {

// Recognises texts that differ from one example only in their digits, eight bytes at a time.
class DigitMask {
 public:
  // The two digits at `century` must stay as they are.
  void Set(std::string_view text, size_t century) {
    size_ = text.size() >= 8 && text.size() <= keep_.size() ? text.size() : 0;
    for (size_t i = 0; i < size_; ++i) {
      keep_[i] = static_cast<char>(IsDigit(text[i]) && i - century >= 2 ? 0xF0 : 0xFF);
      want_[i] = static_cast<char>(text[i] & keep_[i]);
    }
  }

  bool Matches(std::string_view text) const {
    if (text.size() != size_) return false;
    uint64_t differs = Differs(text, size_ - 8);
    for (size_t i = 0; i + 8 < size_; i += 8) differs |= Differs(text, i);
    return differs == 0;
  }

 private:
  uint64_t Differs(std::string_view text, size_t at) const {
    return (LoadWord<uint64_t>(&text[at]) & LoadWord<uint64_t>(&keep_[at])) ^ LoadWord<uint64_t>(&want_[at]);
  }

  size_t size_ = 0;
  std::array<char, 40> keep_{};
  std::array<char, 40> want_{};
};

// Counts one field. While it has few distinct values it only counts those, and looks at each once
// at the end; after that it looks at every value.
class FieldCounter {
 public:
  explicit FieldCounter(bool typed) { field_.typed = typed; }

  // `ordinal` is the record's, from 1.
  [[gnu::always_inline]] void Add(const record::Cell& cell, uint64_t ordinal, uint64_t line) {
    NotePresent(ordinal);
    if (cell.text.empty()) {
      AddTextless(cell, ordinal, line);
    } else if (cell.type == Json::Type::kNull) {
      field_.classes[kNull].Add(1, line);
      field_.spelt_null.Add(1, line);
    } else {
      last_filled = ordinal;
      const uint8_t value = field_.many_values ? 0 : CountDistinct(cell, line);
      if (value == 0) {
        Examine(cell.text, cell.type, 1, line);
        if (counts_copies_) copies_.Add(HashOfCell(cell));
      }
      if (scalars_++ == next_sample_) [[unlikely]]
        TakeSample(cell.text, value, line);
    }
  }

  // Row `r` of the block has the ordinal `ordinal_base + r`.
  void AddColumn(const record::Block& block, const record::Column& column, record::Stretch slots,
                 uint64_t ordinal_base);

  FieldProfile Finish();

  [[gnu::always_inline]] static uint64_t HashOfCell(const record::Cell& cell) {
    return (cell.text.size() <= sizeof(DoubleWord) ? HashShortText(cell.text) : HashText(cell.text)) +
           static_cast<uint64_t>(cell.type);
  }

  uint64_t first_absent = 0;  // Ordinals of records.
  uint64_t last_present = 0;
  uint64_t last_filled = 0;
  uint64_t shape = 0;  // What a value of it adds to its record's shape.
  bool in_key = false;

 private:
  struct Distinct {
    uint64_t hash = 0;
    Occurrences occurrences;
    uint32_t offset = 0;  // In `texts_`.
    uint32_t size = 0;
    Json::Type type = Json::Type::kNull;
  };
  // Most samples are thinned out again, so a short one is identified only at the end.
  struct Draw {
    Sample sample;
    uint32_t offset = 0;  // In `texts_`.
    uint8_t size = 0;     // Zero if it is identified.
    uint8_t value = 0;    // As in `slots_`.
  };
  struct TraitRun {
    uint32_t traits = 0;
    Occurrences occurrences;
  };
  static constexpr size_t kMaxTextBytes = 64 * 1024;
  static constexpr size_t kMaxDrawnBytes = 64;

  static uint64_t HashText(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

  void NotePresent(uint64_t ordinal) {
    if (ordinal > last_present + 1 && first_absent == 0) first_absent = last_present + 1;
    last_present = ordinal;
  }

  template <record::Column::Kind kKind>
  void AddSlots(const record::Block& block, const record::Column& column, record::Stretch slots,
                uint64_t ordinal_base);
  template <record::Column::Kind kKind>
  bool CountWithoutText(const record::Column& column, uint64_t value, uint64_t line);

  void AddTextless(const record::Cell& cell, uint64_t ordinal, uint64_t line) {
    if (cell.type == Json::Type::kObject) {
      field_.classes[kObject].Add(1, line);
    } else if (cell.type == Json::Type::kArray) {
      field_.classes[kArray].Add(1, line);
      field_.items.Add(cell.size);
      if (cell.size == 0) field_.empty_arrays.Add(1, line);
    } else {
      field_.classes[cell.type == Json::Type::kNull ? kNull : kEmpty].Add(1, line);
      return;
    }
    last_filled = ordinal;
  }

  // Returns what `slots_` has for the value, or zero if it is one too many.
  [[gnu::always_inline]] uint8_t CountDistinct(const record::Cell& cell, uint64_t line) {
    return CountDistinct(HashOfCell(cell), line, [at = &cell]() -> const record::Cell& { return *at; });
  }

  template <typename GiveCell>
  [[gnu::always_inline]] uint8_t CountDistinct(uint64_t hash, uint64_t line, GiveCell cell) {
    size_t slot = hash % slots_.size();
    for (; slots_[slot] != 0; slot = (slot + 1) % slots_.size()) {
      Distinct& known = distinct_[slots_[slot] - 1];
      if (known.hash != hash) continue;
      ++known.occurrences.count;
      return slots_[slot];
    }
    return AddDistinct(cell(), hash, slot, line);
  }

  [[gnu::always_inline]] void Examine(std::string_view text, Json::Type type, uint64_t count, uint64_t line) {
    Number number;
    if (time_mask_.Matches(text)) {
      field_.classes[kTime].count += count;
      field_.times[masked_time_].occurrences.count += count;
    } else if (ReadPaddedNumber(text, number)) {
      field_.classes[type == Json::Type::kNumber ? kNumber : kNumberText].Add(count, line);
      if (number.padded) field_.padded_width.Add(static_cast<uint32_t>(text.size()));
      CountNumber(number, count, line);
    } else if (type == Json::Type::kString) {
      CountText(text, count, line);
    } else {
      field_.classes[type == Json::Type::kBool ? kBool : kNumber].Add(count, line);
    }
  }

  [[gnu::always_inline]] void CountNumber(const Number& number, uint64_t count, uint64_t line) {
    field_.decimals.Add(number.decimals);
    if (number.padded) field_.padded.Add(count, line);
    const double value = number.digits == 0 ? 0 : number.value();
    if (value <= field_.lowest.number) CountExtreme(field_.lowest, value, count, line);
    if (value >= field_.highest.number) CountExtreme(field_.highest, value, count, line);
    if (number.digits == 0) {
      field_.zeros.Add(count, line);
      return;
    }
    // Signs may come at random, so only the first negative number takes a branch.
    const uint64_t negatives = count * static_cast<uint64_t>(number.negative);
    if (field_.negatives.count < static_cast<uint64_t>(number.negative)) field_.negatives.line = line;
    field_.negatives.count += negatives;
    field_.sum += value * static_cast<double>(static_cast<int64_t>(count));
    uint16_t& index = magnitude_index_[(number.decade - kLowestDecade) * kManyDigits + number.digits - 1];
    if (index == 0) {
      field_.magnitudes.push_back({number.decade, number.digits, {0, line}, number.size, number.size});
      index = static_cast<uint16_t>(field_.magnitudes.size());
    }
    Magnitude& magnitude = field_.magnitudes[index - 1];
    magnitude.occurrences.count += count;
    magnitude.low = std::min(magnitude.low, number.size);
    magnitude.high = std::max(magnitude.high, number.size);
  }

  static void CountExtreme(Extreme& extreme, double value, uint64_t count, uint64_t line) {
    if (value != extreme.number) extreme = {value, {0, line}};
    extreme.occurrences.count += count;
  }

  void CountText(std::string_view text, uint64_t count, uint64_t line) {
    constexpr uint32_t kSeparators = 1U << kHasHyphen | 1U << kHasSlash | 1U << kHasPoint | 1U << kHasSpace;
    const uint32_t traits = TraitsOf(text);
    const bool may_be_time = (traits & 1U << kHasDigit) != 0 && (traits & kSeparators) != 0 &&
                             ((traits & 1U << kStartsDigit) != 0 || (traits & 1U << kHasSpace) != 0);
    if (may_be_time && CountTime(text, count, line)) return;
    if (field_.count(kText) == 0) field_.text_example = text.substr(0, kMaxValueBytes);
    field_.classes[kText].Add(count, line);
    if (MayBeMarker(text) && MarkerOfText(text) != Marker::kNone)
      CountMarker(static_cast<uint32_t>(HashText(text)), text, count, line);
    if ((traits & 1U << kHasNonAscii) != 0 && IsGarbled(text)) field_.garbled.Add(count, line);
    field_.length.Add(static_cast<uint32_t>(text.size()));
    field_.text_bytes += text.size() * count;
    TraitRun& run = trait_runs_[traits * 0x9E3779B1U >> 28];
    if (run.traits != traits) {
      FlushTraits(run);
      run = {traits, {0, line}};
    }
    run.occurrences.count += count;
  }

  uint8_t AddDistinct(const record::Cell& cell, uint64_t hash, size_t slot, uint64_t line);
  void ExamineDistinct();
  bool CountTime(std::string_view text, uint64_t count, uint64_t line);
  void CountMarker(uint32_t hash, std::string_view text, uint64_t count, uint64_t line);
  void FlushTraits(const TraitRun& run);
  void TakeSample(std::string_view text, uint8_t value, uint64_t line);
  void ListValuesAndSample();
  void ListFrequent();
  std::string_view Text(size_t offset, size_t size) const { return {&texts_[offset], size}; }
  Sample Identify(std::string_view text);

  uint64_t scalars_ = 0;
  uint64_t next_sample_ = 0;
  uint64_t sample_gap_ = 1;
  bool counts_copies_ = false;
  CopyCounter copies_;
  std::vector<Distinct> distinct_;
  DigitMask time_mask_;
  size_t masked_time_ = 0;
  bool times_match_mask_ = false;  // Those of this century, in a column of times.
  FieldProfile field_;
  std::array<uint8_t, 4 * kMaxValues> slots_{};  // 1 + an index into `distinct_`.
  std::array<TraitRun, 16> trait_runs_{};
  std::array<uint16_t, (kHighestDecade - kLowestDecade + 1) * kManyDigits> magnitude_index_{};
  std::vector<Draw> draws_;
  std::string texts_;
  TimeText time_;
};

}  // namespace weir::profile
