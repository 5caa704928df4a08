#pragma once

#include <arrow/record_batch.h>

#include <string>
#include <utility>
#include <vector>

#include "record/arrow_values.h"

namespace weir::record {

// Gives the rows of Arrow's columns as cells, and as JSON text.
class ArrowCells {
 public:
  explicit ArrowCells(FieldTable& fields) : fields_(fields), cells_(fields) {}

  // Every batch must have the schema of the first.
  void SetBatch(const arrow::RecordBatch& batch);
  const std::vector<BoundArray>& columns() const { return columns_; }
  // Fills the record's raw, cells, keys and problem. Past a limit it throws BadData.
  void Read(int64_t row, Record& record);
  size_t TakeWork() { return std::exchange(json_, {}).size(); }  // The bytes that a failed Read came to.

 private:
  void AddValue(BoundArray& column, int64_t row, FieldId field);
  void AddObject(std::vector<BoundArray>& members, int64_t row, FieldId field);
  void AddJson(std::string_view text, FieldId field);
  void AddTree(const Json& value, FieldId field);
  void AddMap(BoundArray& column, int64_t row, FieldId field);
  template <typename ListArray>
  void AddList(BoundArray& column, int64_t row, FieldId field);

  FieldTable& fields_;
  CellBuilder cells_;
  ArrowScalars scalars_;
  std::vector<BoundArray> columns_;
  std::string json_;
};

}  // namespace weir::record
