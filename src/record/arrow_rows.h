#pragma once

#include <arrow/array/builder_base.h>
#include <arrow/record_batch.h>

#include <span>

#include "record/misfit.h"

namespace weir::record {

// Collects records into Arrow's columns, rounding nothing but floats.
class ArrowRows {
 public:
  struct Leeway {
    bool drops_extra = false;     // Fields that the schema lacks are left out rather than refused.
    bool text_takes_all = false;  // A column of text takes any value, as JSON.
    // As a database's loader does: text may spell a number or a boolean, empty text is null outside columns
    // of text, and a time without a zone is in UTC.
    bool converts = false;
  };

  ArrowRows(std::shared_ptr<arrow::Schema> schema, Leeway leeway);

  // Throws Error(kInvalid) for a record that does not fit, and then has added nothing.
  void Add(const Json& record);
  // The same with a value, or null, for each column. After it has thrown, the rows are unusable.
  void Add(std::span<const Json* const> values);
  std::shared_ptr<arrow::RecordBatch> Take();

  int64_t rows() const { return rows_; }
  int64_t bytes() const { return bytes_; }  // Roughly.

 private:
  // Without a builder, each only checks.
  bool Put(const arrow::Field& field, const Json& value, arrow::ArrayBuilder* builder);
  bool PutValue(const arrow::DataType& type, const Json& value, arrow::ArrayBuilder* builder);
  bool PutExtension(const arrow::DataType& type, const Json& value, arrow::ArrayBuilder* builder);
  bool PutMembers(const arrow::DataType& type, const Json& object, arrow::ArrayBuilder* builder);
  bool PutMap(const arrow::MapType& type, const Json& object, arrow::ArrayBuilder* builder);
  template <typename Builder>
  bool PutList(const arrow::DataType& type, const Json& array, arrow::ArrayBuilder* builder);

  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::DataType> row_type_;
  Leeway leeway_;
  std::unique_ptr<arrow::ArrayBuilder> builder_;
  Misfit misfit_;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace weir::record
