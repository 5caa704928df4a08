#pragma once

#include <deque>

#include "record/arrow_cells.h"
#include "record/block.h"

namespace weir::record {

// The batch that an ArrowCells has, as a Block.
class ArrowBlock final : public Block {
 public:
  ArrowBlock(FieldTable& fields, ArrowCells& cells) : fields_(fields), cells_(cells) {}

  // False if a row may be unreadable, or has a type that only ArrowCells takes apart.
  bool Build(uint32_t rows);

  Cell CellAt(const Column& column, uint32_t slot) const override;
  const Record& RecordAt(uint32_t row) const override;

 private:
  // Where the values of an array's slots are.
  struct Slots {
    std::span<const uint32_t> rows;
    std::span<const uint32_t> places;  // In the array.
  };
  struct Filled : Column {
    const BoundArray* source = nullptr;
    std::span<const uint32_t> places;
    std::vector<uint32_t> own_places;
    std::vector<uint32_t> child_rows;
    std::vector<uint32_t> child_places;
    std::string spelt;  // The texts that the array does not have as they are.
  };

  // Each throws BadData to give up.
  void AddMembers(const std::vector<BoundArray>& members, FieldId object, Slots slots, int depth);
  void AddColumn(const BoundArray& bound, FieldId field, Slots slots, int depth);
  Filled& Start(const BoundArray& bound, FieldId field, Slots slots);
  void FillObjects(Filled& column, int depth);
  template <typename ListArray>
  void FillLists(Filled& column, int depth);
  void FillScalars(Filled& column);
  bool FillDecimals(Filled& column);
  template <typename ArrayType>
  void FillTexts(Filled& column);
  void FillSpelt(Filled& column);
  void Mark(const Filled& column, size_t label);

  FieldTable& fields_;
  ArrowCells& cells_;
  std::deque<Filled> filled_;  // Kept from block to block, for their memory.
  size_t used_ = 0;
  size_t slots_ = 0;
  std::vector<uint32_t> in_order_;
  mutable ArrowScalars scalars_;
  mutable std::string padded_;
  mutable Record record_;
};

}  // namespace weir::record
