#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/json.h"

namespace weir::record {

// A path's number in its reader's FieldTable. 0 is the record itself.
using FieldId = uint32_t;

// One value of a record.
struct Cell {
  FieldId field = 0;
  Json::Type type = Json::Type::kNull;
  uint32_t size = 0;      // The items of an array, or the members of an object.
  std::string_view text;  // A string's content, a number's digits, "true" or "false".
};

// The key of a cell whose path does not spell it: a map's value, or a key that its object repeats.
struct CellKey {
  uint32_t cell = 0;  // Its place in Record::cells.
  std::string_view key;
};

// One record, flattened so that a pass over it allocates nothing. Its views last until the reader's
// next call.
struct Record {
  uint64_t index = 0;    // In its batch, from 0, counting unreadable records too.
  uint64_t line = 0;     // Where it starts, from 1. In a binary format, its number.
  std::string_view raw;  // As it came, after decompression and decoding, without its line end.
  // Why it cannot be read; empty if it can. When the rest of a batch is unreadable, one last record
  // says so.
  std::string_view problem;
  // Depth first, containers before their content. An absent field has no cell. A CSV cell is a
  // string whatever it spells, and an empty one is an empty string; only a spelling of "no value",
  // such as NA, is a null, and it keeps its text. The record itself has no cell.
  std::span<const Cell> cells;
  std::span<const CellKey> keys;  // In the order of their cells.

  bool readable() const { return problem.empty(); }
};

}  // namespace weir::record
