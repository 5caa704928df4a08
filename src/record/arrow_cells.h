#pragma once

#include <arrow/record_batch.h>

#include <string>
#include <utility>
#include <vector>

#include "record/arrow_meaning.h"
#include "record/cell_builder.h"

namespace weir::record {

// Gives the rows of Arrow's columns as cells, and as JSON text.
class ArrowCells {
 public:
  explicit ArrowCells(FieldTable& fields) : fields_(fields), cells_(fields) {}

  // Every batch must have the schema of the first.
  void SetBatch(const arrow::RecordBatch& batch);
  // Fills the record's raw, cells, keys and problem. Past a limit it throws BadData.
  void Read(int64_t row, Record& record);
  size_t TakeWork() { return std::exchange(json_, {}).size(); }  // The bytes that a failed Read came to.

 private:
  struct Column {
    std::shared_ptr<arrow::Array> array;  // For an extension type, its storage.
    Meaning meaning = Meaning::kStorage;
    std::string name;
    std::string label;  // "name":
    FieldId field = 0;  // As a member of its object, once it has been met.
    std::vector<Column> children;
  };

  struct Scalar {
    Json::Type type;
    std::string_view text;
  };

  static void Bind(Column& column, std::shared_ptr<arrow::Array> array);
  static void BindMembers(std::vector<Column>& members, const arrow::FieldVector& fields,
                          const arrow::ArrayVector& arrays);

  void AddValue(Column& column, int64_t row, FieldId field);
  void AddObject(std::vector<Column>& members, int64_t row, FieldId field);
  void AddJson(std::string_view text, FieldId field);
  void AddTree(const Json& value, FieldId field);
  void AddMap(Column& column, int64_t row, FieldId field);
  template <typename ListArray>
  void AddList(Column& column, int64_t row, FieldId field);
  Scalar ScalarAt(const Column& column, int64_t row);
  Scalar TimeAt(const arrow::Array& array, int64_t row);
  template <typename T>
  Scalar Number(T number);

  FieldTable& fields_;
  CellBuilder cells_;
  std::vector<Column> columns_;
  std::string json_;
  std::string text_;  // Of the last scalar.
  NumberDigits digits_;
};

}  // namespace weir::record
