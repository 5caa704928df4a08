#pragma once

#include <arrow/array.h>

#include <string>
#include <vector>

#include "record/arrow_meaning.h"
#include "record/cell_builder.h"

// Single values of Arrow's arrays, as records spell them.
namespace weir::record {

struct BoundArray {
  std::shared_ptr<arrow::Array> array;  // For an extension type, its storage.
  Meaning meaning = Meaning::kStorage;
  std::string name;
  std::string label;  // "name":
  FieldId field = 0;  // As a member of its object, once it has been met.
  std::vector<BoundArray> children;
};

// Keeps what `members` know from an earlier batch of the same schema.
void BindMembers(std::vector<BoundArray>& members, const arrow::FieldVector& fields,
                 const arrow::ArrayVector& arrays);

template <typename ArrayType>
const ArrayType& As(const arrow::Array& array) {
  return static_cast<const ArrayType&>(array);
}

template <typename T>
T ValueAt(const arrow::Array& array, int64_t row) {
  return array.data()->GetValues<T>(1)[row];
}

std::string_view ViewAt(const arrow::Array& array, int64_t row);
int64_t IndexAt(const arrow::Array& array, int64_t row);  // In its dictionary. Throws BadData.

class ArrowScalars {
 public:
  struct Scalar {
    Json::Type type;
    std::string_view text;
  };

  // It lasts until the next call. Throws BadData.
  Scalar At(const BoundArray& column, int64_t row);

 private:
  Scalar TimeAt(const arrow::Array& array, int64_t row);
  template <typename T>
  Scalar Number(T number);

  std::string text_;
  NumberDigits digits_;
};

}  // namespace weir::record
