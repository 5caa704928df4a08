#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/field_path.h"
#include "record/block.h"
#include "record/field_table.h"

namespace weir::profile {

// Whole records of a batch, for what only fields side by side can show. It has the records with the smallest
// hashes, so that two batches keep the same ones of those that they share, and the first record of each
// shape, however rare. It holds the feed's values as they came, and is never stored.
class RowSample {
 public:
  struct Row {
    uint64_t hash = 0;
    uint64_t line = 0;
    uint32_t first = 0;  // Of its cells.
    uint32_t size = 0;
    bool first_of_shape = false;
  };
  struct Cell {
    record::FieldId field = 0;
    Json::Type type = Json::Type::kNull;
    uint32_t items = 0;
    uint32_t offset = 0;  // Of its text.
    uint32_t size = 0;
  };

  explicit RowSample(size_t most_rows) : most_rows_(most_rows) {}

  // `shape` is the same for records in which the same fields have a value.
  template <typename GiveRecord>
  void Offer(uint64_t hash, uint64_t shape, GiveRecord record) {
    const bool first = shape != last_shape_ && IsNewShape(shape);
    if (hash <= limit_ || first) Keep(record(), hash, first);
  }
  // For rows that are about to be offered, so that none is asked for only to be dropped for the next ones.
  void MakeRoomFor(std::span<const record::Fingerprint> rows);
  void Finish(const record::FieldTable& fields);

  const std::vector<Row>& rows() const { return rows_; }          // In their order.
  uint64_t limit() const { return limit_; }                       // Rows with a larger hash are no fair draw.
  const std::vector<FieldPath>& paths() const { return paths_; }  // By FieldId.
  std::span<const Cell> cells(const Row& row) const { return {cells_.data() + row.first, row.size}; }
  std::string_view text(const Cell& cell) const { return {texts_.data() + cell.offset, cell.size}; }
  size_t Bytes() const { return cells_.size() * sizeof(Cell) + used_; }

 private:
  bool IsNewShape(uint64_t shape);
  void Keep(const record::Record& record, uint64_t hash, bool first_of_shape);
  void Halve();

  size_t most_rows_;
  uint64_t limit_ = UINT64_MAX;
  size_t drawn_ = 0;
  uint64_t last_shape_ = 0;
  std::vector<uint64_t> shapes_;  // A hash table.
  size_t shape_count_ = 0;
  std::vector<Row> rows_;
  std::vector<Cell> cells_;
  std::string texts_;
  size_t used_ = 0;  // Of `texts_`, which ends in padding.
  std::vector<FieldPath> paths_;
};

}  // namespace weir::profile
