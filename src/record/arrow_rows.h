#pragma once

#include <arrow/array/builder_base.h>
#include <arrow/record_batch.h>

#include "record/binary_schema.h"
#include "record/misfit.h"

namespace weir::record {

// Collects records into Arrow's columns, rounding nothing but floats.
class ArrowRows {
 public:
  // With `drops_extra`, fields that the schema lacks are left out rather than refused.
  ArrowRows(const BinarySchema& schema, bool drops_extra);

  // Throws Error(kInvalid) for a record that does not fit, and then has added nothing.
  void Add(const Json& record);
  std::shared_ptr<arrow::RecordBatch> Take();

  int64_t rows() const { return rows_; }
  size_t bytes() const { return bytes_; }  // Roughly.

 private:
  // Without a builder, each only checks.
  bool Put(const arrow::Field& field, const Json& value, arrow::ArrayBuilder* builder);
  bool PutValue(const arrow::DataType& type, const Json& value, arrow::ArrayBuilder* builder);
  bool PutMembers(const arrow::DataType& type, const Json& object, arrow::ArrayBuilder* builder);
  bool PutMap(const arrow::MapType& type, const Json& object, arrow::ArrayBuilder* builder);
  template <typename Builder>
  bool PutList(const arrow::DataType& type, const Json& array, arrow::ArrayBuilder* builder);

  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::DataType> row_type_;
  bool drops_extra_;
  bool text_takes_all_;
  std::unique_ptr<arrow::ArrayBuilder> builder_;
  Misfit misfit_;
  int64_t rows_ = 0;
  size_t bytes_ = 0;
};

}  // namespace weir::record
