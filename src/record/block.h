#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "record/record.h"

// Some thousands of readable records of a columnar batch, field by field, with numbers and times as numbers.
namespace weir::record {

struct Stretch {
  uint32_t from = 0;
  uint32_t to = 0;

  uint32_t size() const { return to - from; }
};

// A field has a slot wherever a record would have a cell of it.
struct Column {
  enum class Kind : uint8_t {
    kObject,
    kArray,    // The value is its size.
    kDecimal,  // The value is an int64_t, to be divided by ten to the `decimals`.
    kDouble,   // The value is its bits.
    kTime,     // The value is an int64_t that counts `ticks_in_day` to a day, from 1970.
    kText,     // The value is a hash of its entry in `texts`, which is as a cell would have it.
  };
  enum State : uint8_t { kNull, kEmpty, kFilled };

  // The slots of these rows.
  Stretch SlotsOf(Stretch stretch) const {
    const auto slot = [&](uint32_t row) {
      return static_cast<uint32_t>(std::ranges::lower_bound(rows, row) - rows.begin());
    };
    return {slot(stretch.from), slot(stretch.to)};
  }

  FieldId field = 0;
  Kind kind = Kind::kText;
  int decimals = 0;
  int64_t ticks_in_day = 0;
  Json::Type text_type = Json::Type::kString;
  std::span<const uint32_t> rows;  // These four are by slot.
  std::vector<State> states;
  std::vector<uint64_t> values;
  std::vector<std::string_view> texts;
};

// What tells a record from others, whichever way it is read.
struct Fingerprint {
  uint64_t hash = 0;
  uint64_t bytes = 0;
};

class Block {
 public:
  virtual ~Block() = default;

  // Each result lasts until the next call of either.
  virtual Cell CellAt(const Column& column, uint32_t slot) const = 0;
  virtual const Record& RecordAt(uint32_t row) const = 0;

  uint64_t first_line = 0;
  std::vector<const Column*> columns;
  std::vector<Fingerprint> fingerprints;  // By row.
};

}  // namespace weir::record
