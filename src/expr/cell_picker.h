#pragma once

#include <vector>

#include "record/reader.h"

namespace weir::expr {

// Finds a few fields among the cells of one reader's records, without building a tree.
class CellPicker {
 public:
  CellPicker() = default;
  CellPicker(const std::vector<FieldPath>& fields, record::Reader& reader);

  // False when cells cannot tell, and the record's tree must: a field repeats, holds an object or an
  // array, or is one key of a map.
  bool Pick(const record::Record& record);

  const record::Cell* cell(size_t field) const { return picked_[field]; }  // Null when absent.
  record::Reader& reader() const { return *reader_; }

 private:
  void LearnNewPaths();

  std::vector<FieldPath> fields_;
  record::Reader* reader_ = nullptr;
  std::vector<int> slots_;  // By FieldId: an index into fields_, or one of the marks in cell_picker.cpp.
  std::vector<const record::Cell*> picked_;
  bool repeats_ = false;
};

}  // namespace weir::expr
